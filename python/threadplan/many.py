"""The problems of `Planner.plan_many`."""

import os
from collections.abc import Sequence
from ctypes import c_char_p, pointer
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from . import steps, values
from ._library import Name
from .errors import BadInputError
from .values import Cloud, Robot

Scene: TypeAlias = Cloud | ArrayLike | Name | None


def _items(given: Any, axes: int) -> Sequence[Any]:
    """One item has so many axes, and what is no list of such items is one for all."""
    if not isinstance(given, list | tuple | range | np.ndarray):
        return [given]
    inner: Any = given
    for _ in range(axes):
        inner = inner[0] if len(inner) else []
        if np.isscalar(inner) and not isinstance(inner, str):
            return [given]
        if not isinstance(inner, list | tuple | np.ndarray):
            break
    return given  # type: ignore[return-value]


def _give_scene(scene: Scene, made: dict[object, Any], problem: Any) -> None:
    if isinstance(scene, str | os.PathLike):
        path = c.encode(scene)
        if path not in made:
            made[path] = pointer(c.SceneOptions((c_char_p * 1)(path), 1))
        problem.files = made[path]
    elif scene is not None:
        if id(scene) not in made:
            made[id(scene)] = pointer(values.cloud_to(scene))
        problem.cloud = made[id(scene)]


def problems_to(robot: Robot, *arguments: Any) -> Any:
    """The arguments are those of `plan_many`, in its order."""
    axes = {"goals": 1, "starts": 1, "directions": 1, "scenes": 2, "seeds": 0, "outputs": 0}
    lists = {
        name: list(_items(given, axes[name])) for name, given in zip(axes, arguments, strict=True)
    }
    sizes = {name: len(items) for name, items in lists.items() if len(items) != 1}
    if len(set(sizes.values())) > 1:
        listed = ", ".join(f"{size} {name}" for name, size in sizes.items())
        raise BadInputError("bad_input", f"there are {listed}; give as many of each, or one")
    count = next(iter(sizes.values()), 1)
    outputs = [c.encode(output) for output in lists["outputs"] if output is not None]
    if outputs and len(set(outputs)) != len(outputs) * count // len(lists["outputs"]):
        raise BadInputError("bad_input", "each problem needs an output of its own")
    problems: Any = (c.Problem * count)()
    scenes: dict[object, Any] = {}
    rows = zip(
        *(items * count if len(items) == 1 else items for items in lists.values()), strict=True
    )
    for problem, (goal, start, direction, scene, seed, output) in zip(problems, rows, strict=True):
        task = steps.request_to(goal, direction, robot, int(seed))
        c.point(task, "start", start, robot.dof)
        problem.task, problem.output = pointer(task), c.encode(output)
        _give_scene(scene, scenes, problem)
    return problems
