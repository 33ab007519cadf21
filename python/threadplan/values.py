"""The plain values that pass in and out. Units are metres, radians and seconds."""

import ctypes
from dataclasses import astuple, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library as c
from ._library import Floats

ACTIONS = ("reach", "follow", "dwell", "retrace", "home")


@dataclass(frozen=True, eq=False)
class Robot:
    """A configuration is the joints, then (kx, ky, strain) for each soft segment."""

    name: str
    joint_names: tuple[str, ...]
    segments: int
    home: Floats
    lower: Floats
    upper: Floats
    control_period: float = c.CONTROL_PERIOD
    backbone_points: int = 64

    @property
    def joints(self) -> int:
        """How many joints the rigid arm has."""
        return len(self.joint_names)

    @property
    def dof(self) -> int:
        """The length of a configuration."""
        return len(self.home)


@dataclass(frozen=True, eq=False)
class Cloud:
    """`points` [N, 3] in the base frame, as runs of `counts` [V] seen from `origins` [V, 3]."""

    points: ArrayLike
    origins: ArrayLike | None = None
    counts: ArrayLike | None = None  #: may be left out for one origin


@dataclass(frozen=True, eq=False)
class Task:
    """All that the benchmark lets a method know."""

    cloud: Cloud
    goal: Floats
    direction: Floats
    start: Floats


@dataclass(frozen=True, eq=False)
class Hole:
    """An opening in the scene. Its `axis` leads in, and its `goal` lies 0.08 past the far rim."""

    centre: Floats
    axis: Floats
    goal: Floats
    diameter: float
    depth: float
    proven: bool
    fits: bool


@dataclass(frozen=True)
class StepRecord:
    """What became of a step. Each starts at the frame at which the one before ends."""

    action: str  #: "reach", "follow", "dwell", "retrace" or "home"
    first_frame: int
    last_frame: int
    trace_frame: int  #: at which a follow sets off along its path
    goal: int  #: the one that a reach took, from 0
    aim: tuple[float, ...]
    tool: tuple[float, ...]
    deviation: float  #: from the goal, or at most from the path
    least_speed: float  #: of a follow, between getting up to speed and braking


@dataclass(frozen=True, eq=False)
class Plan:
    """`configs` [F, dof] are one control period apart, from rest to rest."""

    robot: Robot = field(repr=False)
    configs: Floats = field(repr=False)
    goal: Floats
    direction: Floats
    clearance: float
    confidence: float
    unproven: bool  #: it enters a gap that only a declaration makes a hole
    unseen_depth: float = 0.0  #: how far the soft arm goes straight on into what was not seen
    found_by: str | None = None  #: "network" or "search"
    seal: int = field(default=0, repr=False)  #: of the configurations that passed the check
    steps: tuple[StepRecord, ...] = ()  #: a plan to a plain goal has none

    @property
    def time(self) -> NDArray[np.float64]:
        """The time of each frame [F], from 0."""
        return np.arange(len(self.configs), dtype=np.float64) * self.robot.control_period

    @property
    def joints(self) -> Floats:
        """The rigid arm's part of each frame [F, joints]."""
        return self.configs[:, : self.robot.joints]

    @property
    def soft(self) -> Floats:
        """Each segment's kx, ky and strain in each frame [F, segments, 3]."""
        return self.configs[:, self.robot.joints :].reshape(-1, self.robot.segments, 3)


@dataclass(frozen=True, eq=False)
class State:
    """The arm as it was sensed."""

    joints: Floats
    backbone: Floats  #: [robot.backbone_points, 3]
    time: float = 0.0  #: when it was read, on any clock; with 0 a stale one cannot be told
    tip: Floats | None = None  #: under rough dynamics its pose [4, 3]: the axes, then the origin


@dataclass(frozen=True, eq=False)
class Command:
    """What to send to the arm for one control period."""

    joints: Floats
    soft: Floats  #: [segments, 3]: on a rig kPa, otherwise each rest shape


def robot_from(facts: Any) -> Robot:
    names = tuple(name.decode(errors="replace") for name in facts.joint_names[: facts.joint_count])
    home, lower, upper = (c.copied(at, facts.dof) for at in (facts.home, facts.lower, facts.upper))
    return Robot(
        facts.name.decode(errors="replace"),
        names,
        facts.segment_count,
        home,
        lower,
        upper,
        facts.control_period,
        facts.backbone_count,
    )


def cloud_to(cloud: Cloud | ArrayLike) -> Any:
    cloud = cloud if isinstance(cloud, Cloud) else Cloud(cloud)
    points = c.floats(cloud.points, "the cloud", -1, 3)
    raw = c.Cloud(points.ctypes.data, len(points))
    raw.kept = points
    if cloud.origins is None:
        return raw
    origins = c.floats(np.atleast_2d(cloud.origins), "the origins", -1, 3)
    counts = np.atleast_1d(len(points) if cloud.counts is None else cloud.counts)
    c.floats(counts, "the counts", len(origins))
    views = zip(origins.tolist(), np.cumsum(counts) - counts, counts, strict=True)
    raw.views = (c.View * len(origins))(*((tuple(at), first, count) for at, first, count in views))
    raw.view_count = len(origins)
    return raw


def give_cloud(cloud: Cloud | ArrayLike, image: Any) -> None:
    """Fills a C cloud with copies from malloc, for the library to free."""
    raw = cloud_to(cloud)
    image.count, image.view_count = raw.count, raw.view_count
    image.points = c.allocated(raw.points, raw.kept.nbytes)
    image.views = ctypes.cast(
        c.allocated(raw.views, raw.view_count * ctypes.sizeof(c.View)), ctypes.POINTER(c.View)
    )


def finding_from(raw: Any) -> Any:
    if raw.kind == 0:
        return raw.text.decode(errors="replace")
    return (
        c.copied(raw.values, raw.count)
        if raw.kind == 3
        else (bool, float)[raw.kind - 1](raw.number)
    )


def cloud_from(raw: Any) -> Cloud:
    views = raw.views[: raw.view_count]
    origins = np.array([view.origin for view in views], np.float32).reshape(-1, 3)
    return Cloud(c.copied(raw.points, raw.count, 3), origins, [view.count for view in views])


def motion_to(plan: Plan | ArrayLike, robot: Robot) -> Any:
    configs = c.floats(plan.configs if isinstance(plan, Plan) else plan, "the plan", -1, robot.dof)
    raw = c.Motion(len(configs), configs.ctypes.data, clearance=np.nan)
    raw.kept = configs
    if isinstance(plan, Plan):
        raw.goal, raw.direction = (
            c.vec3(plan.goal, "the goal"),
            c.vec3(plan.direction, "the direction"),
        )
        raw.clearance, raw.seal = plan.clearance, plan.seal
        records = [(ACTIONS.index(step.action), *astuple(step)[1:]) for step in plan.steps]
        raw.steps, raw.step_count = (c.StepRecord * len(records))(*records), len(records)
    return raw


def _record_from(raw: Any) -> StepRecord:
    frames = raw.first_frame, raw.last_frame, raw.trace_frame
    places = tuple(raw.aim), tuple(raw.tool)
    return StepRecord(
        ACTIONS[raw.action], *frames, raw.goal, *places, raw.deviation, raw.least_speed
    )


def plan_from(raw: Any, robot: Robot) -> Plan:
    configs = c.copied(raw.configs, raw.frame_count, robot.dof)
    return Plan(
        robot,
        configs,
        np.array(raw.goal),
        np.array(raw.direction),
        raw.clearance,
        raw.confidence,
        raw.unproven,
        raw.unseen_depth,
        raw.found_by.decode() if raw.found_by else None,
        raw.seal,
        tuple(map(_record_from, raw.steps[: raw.step_count])),
    )


def _fill(target: Any, values: Floats) -> None:
    ctypes.memmove(target, values.ctypes.data, values.nbytes)


def state_to(state: State, robot: Robot) -> Any:
    raw = c.State(state.time)
    _fill(raw.joints, c.floats(state.joints, "the joints", robot.joints))
    _fill(raw.backbone, c.floats(state.backbone, "the backbone", robot.backbone_points, 3))
    if state.tip is not None:
        _fill(raw.tip, c.floats(state.tip, "the tip's pose", 4, 3))
    return raw


def state_from(raw: Any, robot: Robot) -> State:
    backbone = c.copied(ctypes.addressof(raw.backbone), robot.backbone_points, 3)
    tip = c.copied(ctypes.addressof(raw.tip), 4, 3)
    return State(
        np.array(raw.joints)[: robot.joints], backbone, raw.time, tip if tip.any() else None
    )


def command_to(command: Command, robot: Robot) -> Any:
    raw = c.Command()
    _fill(raw.joints, c.floats(command.joints, "the joints", robot.joints))
    _fill(raw.soft, c.floats(command.soft, "the soft command", robot.segments, 3))
    return raw


def command_from(raw: Any, robot: Robot) -> Command:
    return Command(np.array(raw.joints)[: robot.joints], np.array(raw.soft)[: robot.segments])
