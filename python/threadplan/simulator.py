"""The benchmark's arm in MuJoCo."""

from ctypes import byref, c_void_p
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from . import values
from ._handle import Handle
from ._library import Floats, Name, library
from .planner import Planner
from .values import Cloud, Command, Plan, State
from .values import Task as Task

MAX_POINTS = 16384


@dataclass(frozen=True)
class Result:
    """The score of an episode."""

    success: bool
    collision: bool
    stopped: bool  #: by a refusal to plan, a guard or a diverged simulation
    tip_distance: float
    clearance: float
    steps: int
    # At most, from the paths that a plan's steps follow.
    path_deviation: float = field(default=np.nan, compare=False)

    @property
    def clean_success(self) -> bool:
        """Whether the tip reached the goal with no collision."""
        return self.success and not self.collision


class Simulator(Handle):
    """One simulated arm in its scene. Call `reset` to begin an episode."""

    def __init__(self, robot: Name | None = None, *, dynamics: str | None = None) -> None:
        """Under `dynamics="rough"` a state is late, and only its joints and tip are sensed."""
        super().__init__(library.tp_simulator_open, library.tp_simulator_close, c.encode(robot))
        self.robot = values.robot_from(library.tp_simulator_robot(self._handle))
        self._call(library.tp_simulator_set_dynamics, c.encode(dynamics))

    def reset(self, scene: Name = "position", seed: int = 0) -> Task:
        """`scene` is a file, or families with commas between."""
        self._call(library.tp_simulator_reset, c.encode(scene), c.seed_of(seed))
        return self.task()

    def task(self) -> Task:
        """The present episode's scan, goal and start."""
        briefing = c.Briefing()
        with self._turn:
            c.call(library.tp_simulator_briefing, self._handle, briefing)
            request = briefing.request
            start = c.copied(request.start, self.robot.dof)
            return Task(
                values.cloud_from(briefing.cloud),
                np.array(request.goal),
                np.array(request.direction),
                start,
            )

    def points(self, count: int) -> Floats:
        """The scan thinned to [count, 3], within reach and off the floor, with its rims kept."""
        points = np.empty((min(max(count, 0), MAX_POINTS + 1), 3), np.float32)
        self._call(library.tp_simulator_points, len(points), c_void_p(points.ctypes.data))
        return points

    def sense(self) -> State:
        """Reads the arm's sensors."""
        state = c.State()
        self._call(library.tp_simulator_sense, state)
        return values.state_from(state, self.robot)

    def look(self) -> Cloud:
        """A depth image from the tip's camera."""
        image = c.Cloud()
        self._call(library.tp_simulator_look, image)
        try:
            return values.cloud_from(image)
        finally:
            library.tp_cloud_free(byref(image))

    def send(self, command: Command) -> None:
        """Advances one control period."""
        self._call(library.tp_simulator_send, values.command_to(command, self.robot))

    def run(self, planner: Planner) -> Result:
        """A whole episode by the planner's method, from the scan and with the tip's camera."""
        with planner._turn:
            self._call(library.tp_simulator_run, planner._handle)
        return self.result()

    def track(self, plan: Plan | ArrayLike) -> Result:
        """A whole episode along configurations [F, dof] that begin at the task's start.

        A plan that has steps is judged by those, and any other by the scene's goal.
        """
        self._call(library.tp_simulator_track, values.motion_to(plan, self.robot))
        return self.result()

    def result(self) -> Result:
        """Scores the episode so far."""
        raw = c.Result()
        self._call(library.tp_simulator_result, raw)
        return Result(**{name: getattr(raw, name) for name, _ in raw._fields_})

    def save(self, path: Name) -> None:
        """Writes the episode so far, for `thread view`."""
        self._call(library.tp_simulator_save, c.encode(path))
