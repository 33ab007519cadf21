"""What the arm may be asked to do, alone or one after another. docs/tasks.md has examples."""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from ._library import Name
from .errors import BadInputError
from .values import ACTIONS, Robot


@dataclass(frozen=True, eq=False)
class _Posed:
    points: ArrayLike | Name | None = None  #: [3], [N, 3], or a table's file
    _: KW_ONLY
    direction: ArrayLike | None = None  #: that the tip points along: [3], or one for each point
    x_axis: ArrayLike | None = None  #: of the tip, which fixes its roll; likewise
    tool: ArrayLike | None = None  #: the point of the tip's frame that stands for the tip
    tolerance: float | None = None
    angle_tolerance: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Reach(_Posed):
    """Goes to any one of the points, or of the `joints` [J] or [N, J] with a straight soft arm."""

    joints: ArrayLike | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Follow(_Posed):
    """Goes to the first point, and traces the line through the others at `speed`."""

    speed: float | None = None
    max_gap: float | None = None  #: between two points, beyond which they are taken for a jump


@dataclass(frozen=True)
class Dwell:
    """Stands still."""

    seconds: float


@dataclass(frozen=True)
class Retrace:
    """Goes back along the way in: all of it, or that of the latest `moves`."""

    moves: int | None = None


@dataclass(frozen=True)
class Home:
    """Ends exactly at the robot's home."""


Step: TypeAlias = Reach | Follow | Dwell | Retrace | Home
Steps: TypeAlias = Step | Sequence[Step] | Name  # the last is a task file
_NUMBERS = ("tolerance", "angle_tolerance", "speed", "max_gap", "seconds", "moves")


def are_steps(goal: object) -> bool:
    if isinstance(goal, str | os.PathLike):
        return True
    return any(isinstance(step, Step) for step in (goal if isinstance(goal, Sequence) else [goal]))


def _give_points(step: _Posed, robot: Robot, raw: Any) -> None:
    if isinstance(step.points, str | os.PathLike):
        raw.file = c.encode(step.points)
    elif step.points is not None:
        raw.count = c.point(raw, "points", np.atleast_2d(step.points), -1, 3)
    if isinstance(step, Reach) and step.joints is not None:
        raw.count = c.point(raw, "joints", np.atleast_2d(step.joints), -1, robot.joints)
    raw.tool = c.vec3(step.tool, "the tool")
    for one, many in (("direction", "directions"), ("x_axis", "x_axes")):
        axes = getattr(step, one)
        if np.ndim(axes) == 2:
            c.point(raw, many, axes, raw.count, 3)
        else:
            setattr(raw, one, c.vec3(axes, f"the {one}"))


def _step_to(step: object, robot: Robot) -> Any:
    kinds = [isinstance(step, kind) for kind in (Reach, Follow, Dwell, Retrace, Home)]
    if not any(kinds):
        names = ", ".join(action.title() for action in ACTIONS)
        raise BadInputError("bad_input", f"{step!r} is no step; those are {names}")
    raw = c.TaskStep(kinds.index(True))
    if isinstance(step, _Posed):
        _give_points(step, robot, raw)
    for name in _NUMBERS:
        value = getattr(step, name, None)
        if value == 0 and name != "seconds":  # which the library would take for the default
            raise BadInputError("bad_input", f"a step's {name} may not be 0")
        setattr(raw, name, value or 0)
    return raw


def request_to(goal: Any, direction: ArrayLike | None, robot: Robot, seed: int) -> Any:
    """`goal` is a point or Steps."""
    request = c.TaskRequest(seed=c.seed_of(seed))
    if not are_steps(goal):
        goal = Reach(c.floats(goal, "the goal", 3), direction=direction)
    elif direction is not None:
        raise BadInputError("bad_input", "`direction` is for a point; a step takes its own")
    if isinstance(goal, str | os.PathLike):
        request.file = c.encode(goal)
        return request
    steps = goal if isinstance(goal, Sequence) else [goal]
    request.kept = [_step_to(step, robot) for step in steps]
    request.steps, request.step_count = (c.TaskStep * len(steps))(*request.kept), len(steps)
    return request
