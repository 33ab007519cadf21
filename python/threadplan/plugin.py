"""Your own seeds, cost or whole planner, as the library's callbacks."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from . import values
from ._library import Floats
from .errors import BadInputError, UnsafeError
from .values import Cloud, Plan, Robot, Task


@dataclass(frozen=True, eq=False)
class Request(Task):
    """What the planner has been asked. `cloud` is the scene's points, and then each image's."""

    images: tuple[Cloud, ...] = ()  #: that the tip's camera has taken so far
    goal_config: Floats | None = None  #: if the goal is a whole configuration
    seed: int = 0
    round: int = 0  #: of seeds, from 0
    most: int = 1  #: seeds that a round takes
    through_hidden: bool = False  #: only solids count; the arm will go as far as its camera clears
    moving: bool = False  #: the arm is under way, so an answer is wanted soon or not at all


@dataclass(frozen=True, eq=False)
class Samples:
    """The denoiser's raw samples, neither refined nor checked."""

    backbones: Floats  #: [candidates, 32, 64, 3], as the denoiser gave them
    configs: Floats  #: [candidates, 32, dof], fitted to those


Seeds: TypeAlias = Callable[[Request], ArrayLike | None]
Cost: TypeAlias = Callable[[Floats, Floats], tuple[ArrayLike, ...]]
WholePlanner: TypeAlias = Callable[[Request], Plan | ArrayLike]


def _joined(clouds: list[Cloud]) -> Cloud:
    if len(clouds) == 1:
        return clouds[0]
    points = np.concatenate([cloud.points for cloud in clouds])
    counts = [int(count) for cloud in clouds for count in np.atleast_1d(cloud.counts or [])]
    if sum(counts) < len(points):  # some have no origin
        return Cloud(points)
    return Cloud(points, np.concatenate([np.asarray(cloud.origins) for cloud in clouds]), counts)


class Plugin:
    """`raw` is the tp_plugin, whose functions live as long as this does."""

    def __init__(
        self, robot: Robot, seeds: Seeds | None, cost: Cost | None, planner: WholePlanner | None
    ) -> None:
        if planner and (seeds or cost):
            raise BadInputError("bad_input", "a whole planner takes neither seeds nor a cost")
        self._robot = robot
        self._images: list[Cloud] = []
        self._given: Floats | None = None  # which the library reads after the callback
        self.raw = c.Plugin()
        if seeds:
            self.raw.seed = c.Seed(c.guarded(lambda asked, to: self._seed(seeds, asked, to)))
        if cost:
            self.raw.cost = c.Cost(c.guarded(lambda batch: self._cost(cost, batch)))
        if planner:
            self.raw.plan = c.PlanAll(c.guarded(lambda asked, to: self._plan(planner, asked, to)))
        if seeds or planner:
            self.raw.see = c.Look(c.guarded(self._see))

    def _see(self, image: Any) -> None:
        self._images.append(values.cloud_from(image))

    def _request(self, raw: Any) -> Request:
        del self._images[: len(self._images) - raw.image_count]  # of earlier scenes
        return Request(
            _joined([values.cloud_from(raw.cloud[0]), *self._images]),
            np.array(raw.goal),
            np.array(raw.direction),
            c.copied(raw.start, self._robot.dof),
            tuple(self._images),
            c.copied(raw.goal_config, self._robot.dof) if raw.goal_config else None,
            raw.seed,
            raw.round,
            raw.most,
            raw.through_hidden,
            raw.moving,
        )

    def _seed(self, seeds: Seeds, request: Any, raw: Any) -> None:
        paths = c.detached(seeds(self._request(request)))
        if paths is None or np.shape(paths)[:1] == (0,):
            return
        shape, dof = tuple(np.shape(paths)), self._robot.dof
        if shape[2:] != (dof,) and shape[3:] != (3,):
            raise BadInputError(
                "bad_input",
                f"the seeds have the shape {shape}; expected configurations "
                f"(seeds, waypoints, {dof}) or backbones (seeds, waypoints, points, 3)",
            )
        self._given = c.floats(paths, "the seeds", *shape)
        raw.count, raw.waypoints, raw.points = shape[:3]
        setattr(raw, "configs" if len(shape) == 3 else "backbones", self._given.ctypes.data)

    def _cost(self, cost: Cost, batch: Any) -> None:
        by_config = batch.count, self._robot.dof
        by_backbone = batch.count, self._robot.backbone_points, 3
        answer = cost(c.copied(batch.configs, *by_config), c.copied(batch.backbones, *by_backbone))
        if not isinstance(answer, tuple | list) or len(answer) not in (2, 3):
            raise BadInputError("bad_input", "a cost must return its values and their gradient")
        targets = {by_config: batch.config_gradients, by_backbone: batch.backbone_gradients}
        _write(batch.costs, c.floats(c.detached(answer[0]), "the cost", batch.count))
        for gradient in map(c.detached, answer[1:]):
            shape = tuple(np.shape(gradient))
            if shape not in targets:
                expected = " or ".join(map(str, targets))
                raise BadInputError(
                    "bad_input", f"the cost's gradient has the shape {shape}; expected {expected}"
                )
            _write(targets.pop(shape), c.floats(gradient, "the gradient", *shape))

    def _plan(self, planner: WholePlanner, request: Any, raw: Any) -> None:
        try:
            plan = planner(self._request(request))
        except UnsafeError:
            return
        self._given = values.motion_to(c.detached(plan), self._robot).kept
        raw.frame_count, raw.configs = len(self._given), self._given.ctypes.data


def _write(address: int, array: Floats) -> None:
    ctypes.memmove(address, array.ctypes.data, array.nbytes)
