"""Planning, checking and following motions."""

import os
from collections.abc import Callable, Sequence
from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_void_p
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from . import many, values
from . import steps as task_steps
from ._handle import Handle
from ._library import Floats, Name, library
from .errors import BadInputError, ThreadError
from .plugin import Cost, Plugin, Samples, Seeds, WholePlanner
from .steps import Reach, Steps
from .values import Cloud, Command, Hole, Plan, State

MAX_HOLES = 64


class Planner(Handle):
    """A robot, a model and a scene. The arguments are the command's flags, with its defaults."""

    def __init__(
        self,
        robot: Name | None = None,
        *,
        model: Name | None = None,
        method: str | None = None,
        device: str | None = None,
        rig: Name | None = None,
        scene: Name | None = None,
        family: str | None = None,
        seed: int = 0,
        threads: int | None = None,
        candidates: int | None = None,
        steps: int | None = None,
        margin: float | None = None,
        floor: float | None = None,
        sensor_noise: float | None = None,
        timeout: float | None = None,
        keep_out: ArrayLike | None = None,
        free: ArrayLike | None = None,
        complete: bool = False,
        declare_open: bool = False,
        empty_world: bool = False,
        raw: bool = False,
        no_camera: bool = False,
        force: bool = False,
        policy: Name | None = None,
        tracking_error: float | None = None,
        max_jerk: float | None = None,
        dynamics: str | None = None,
        listener: Callable[[str | None, Any], object] | None = None,
    ) -> None:
        settings = library.tp_default_settings()
        names = {"robot": robot, "model": model, "method": method, "device": device, "rig": rig}
        names |= {"scene": scene, "family": family}
        settings.seed = c.seed_of(seed)
        given = {
            key: c.encode(name)
            for key, name in (names | {"policy": policy, "dynamics": dynamics}).items()
        }
        numbers = dict(
            threads=threads, candidates=candidates, steps=steps, margin=margin, floor=floor
        )
        numbers |= dict(sensor_noise=sensor_noise, timeout=timeout, tracking_error=tracking_error)
        numbers |= dict(max_jerk=max_jerk)
        flags = dict(empty_world=empty_world, raw=raw, complete=complete, declare_open=declare_open)
        flags |= dict(no_camera=no_camera, force=force, exact_margin=margin is not None)
        for key, value in (given | numbers | flags).items():
            if value is not None:
                setattr(settings, key, value)
        settings.keep_out_count = c.point(settings, "keep_out", keep_out, -1, 2, 3)
        settings.free_box_count = c.point(settings, "free_boxes", free, -1, 2, 3)
        if listener:
            settings.listener.hear = self._hear = c.Hear(
                lambda _, found: listener(
                    found[0].key and found[0].key.decode(), values.finding_from(found[0])
                )
            )
        super().__init__(library.tp_open, library.tp_close, settings)
        self.robot = values.robot_from(library.tp_robot_of(self._handle))

    def set_cloud(self, cloud: Cloud | ArrayLike | Name) -> None:
        """Replaces the scene with points [N, 3] in the base frame, or with a file."""
        if isinstance(cloud, str | os.PathLike):
            self.load_scene(cloud)
        else:
            self._call(library.tp_set_cloud, values.cloud_to(cloud))

    def load_scene(
        self,
        *paths: Name,
        units: str | float | None = None,
        pose: ArrayLike | None = None,
        from_sensor: bool = False,
        camera_info: Name | None = None,
        crop: ArrayLike | None = None,
        seen_at: ArrayLike | None = None,
        depth_model: Name | None = None,
        columns: Sequence[str | int] | None = None,
        rectified: bool | None = None,
        opengl_frame: bool = False,
        topics: Sequence[str] | None = None,
        base_frame: str | None = None,
    ) -> None:
        """Replaces the scene with files, as the command reads them. `seen_at` is [dof]."""
        options = c.SceneOptions((c_char_p * len(paths))(*map(c.encode, paths)), len(paths))
        options.units = None if units is None else c.encode(str(units))
        options.from_sensor, options.opengl_frame = from_sensor, opengl_frame
        options.camera_info, options.depth_model = c.encode(camera_info), c.encode(depth_model)
        if columns is not None:
            listed = columns if isinstance(columns, str) else ",".join(map(str, columns))
            options.columns = c.encode(listed)
        if topics is not None:
            options.topics = c.encode(topics if isinstance(topics, str) else ",".join(topics))
        options.base_frame = c.encode(base_frame)
        if rectified is not None:
            options.rectified = b"yes" if rectified else b"no"
        if pose is not None:
            c.floats(pose, "pose", 7)  # checks its shape, but a surveyor's pose needs doubles
            options.pose = (c_double * 7)(*np.asarray(pose, float))
        c.point(options, "crop", None if crop is None else np.ravel(crop), 6)
        c.point(options, "seen_at", seen_at, self.robot.dof)
        self._call(library.tp_load_scene, options)

    def add_cloud(self, cloud: Cloud | ArrayLike) -> None:
        """Adds points [N, 3] in the base frame to the scene."""
        self._call(library.tp_add_cloud, values.cloud_to(cloud))

    def holes(self) -> list[Hole]:
        """The scene's openings: proven ones first, and then the wider."""
        found, count = (c.Hole * MAX_HOLES)(), c_int()
        self._call(library.tp_list_holes, found, MAX_HOLES, byref(count))
        return [
            Hole(
                np.array(h.centre),
                np.array(h.axis),
                np.array(h.goal),
                h.diameter,
                h.depth,
                h.proven,
                h.fits,
            )
            for h in found[: count.value]
        ]

    def find_hole(
        self, words: str, *, detector: Name | None = None, text_model: Name | None = None
    ) -> Hole:
        """The opening that the scene's photographs show as these words."""
        place = c_int()
        self._call(
            library.tp_find_hole, *map(c.encode, (words, detector, text_model)), byref(place)
        )
        return self.holes()[place.value]

    def plan(
        self,
        goal: ArrayLike | Steps,
        *,
        start: ArrayLike | None = None,
        direction: ArrayLike | None = None,
        seed: int = 0,
    ) -> Plan:
        """Plans to a point, or through a step, a list of steps or a task file.

        It starts from `start` [dof], by default home. Raises UnsafeError if there is no safe plan.
        """
        request = task_steps.request_to(goal, direction, self.robot, seed)
        c.point(request, "start", start, self.robot.dof)
        return self._take(library.tp_plan_task, request)

    def plan_many(
        self,
        goals: ArrayLike | Sequence[ArrayLike | Steps],
        *,
        starts: ArrayLike | None = None,
        directions: ArrayLike | None = None,
        scenes: Sequence[many.Scene] | None = None,
        seeds: int | Sequence[int] = 0,
        outputs: Sequence[Name] | None = None,
    ) -> list[Plan | ThreadError]:
        """For each problem, what `plan` would return or raise if it alone were planned now.

        Each argument has one item for each problem, or one for them all. `goals` are points [N, 3]
        or anything that `plan` takes, and `scenes` anything that `set_cloud` takes, or None for the
        planner's own. Problems whose scene is one object or one file share its map. Each plan is
        saved to its file in `outputs`, with its own scene.
        """
        problems = many.problems_to(self.robot, goals, starts, directions, scenes, seeds, outputs)
        answers = (c.Answer * len(problems))()
        self._call(library.tp_plan_many, problems, len(problems), answers)
        try:
            return [
                c.failure_of(answer.status, answer.error)
                if answer.status
                else values.plan_from(answer.motion, self.robot)
                for answer in answers
            ]
        finally:
            library.tp_answers_free(answers, len(problems))

    def plug_in(
        self,
        *,
        seeds: Seeds | None = None,
        cost: Cost | None = None,
        planner: WholePlanner | None = None,
    ) -> None:
        """Puts your functions in place of any earlier ones. Plans still have to pass the check.

        `seeds(request)` gives configurations [K, W, dof] or backbones [K, W, P, 3] in place of our
        network's, or None when it has no more. `cost(configs, backbones)` gives values [N] of at
        least 0, and their gradient by either argument or by both. `planner(request)` gives a whole
        plan [F, dof] or raises UnsafeError, in place of all our planning.
        """
        plugin = Plugin(self.robot, seeds, cost, planner)
        with self._turn:
            c.call(library.tp_set_plugin, self._handle, plugin.raw)
            self._plugin = plugin

    def sample(
        self, goal: ArrayLike, *, start: ArrayLike | None = None, seed: int = 0, guided: bool = True
    ) -> Samples:
        """The denoiser's samples that `plan` would begin with, neither refined nor checked."""
        paths = library.tp_candidate_count(self._handle), c.SAMPLE_WAYPOINTS
        samples = Samples(
            np.empty((*paths, c.SAMPLE_POINTS, 3), np.float32),
            np.empty((*paths, self.robot.dof), np.float32),
        )
        raw = c.Samples(c.vec3(goal, "the goal"), seed=c.seed_of(seed), unguided=not guided)
        raw.backbones, raw.configs = samples.backbones.ctypes.data, samples.configs.ctypes.data
        c.point(raw, "start", start, self.robot.dof)
        self._call(library.tp_sample, raw)
        return samples

    def load(self, path: Name) -> Plan:
        """Reads a plan's file, and checks it."""
        return self._take(library.tp_load_motion, c.encode(path))

    def _take(self, function: Any, argument: object) -> Plan:
        motion = c.Motion()
        self._call(function, argument, motion)
        try:
            return values.plan_from(motion, self.robot)
        finally:
            library.tp_motion_free(byref(motion))

    def _motion(self, plan: Plan | ArrayLike) -> Any:
        motion = values.motion_to(plan, self.robot)
        if not isinstance(plan, Plan) and motion.frame_count:
            motion.goal = c.vec3(self.backbone(motion.kept[-1])[-1], "the goal")
        return motion

    def check(self, plan: Plan | ArrayLike) -> Plan:
        """Applies the planner's check to anyone's configurations [F, dof]."""
        motion = self._motion(plan)
        self._call(library.tp_check, motion)
        return values.plan_from(motion, self.robot)

    def save(self, plan: Plan | ArrayLike, path: Name) -> None:
        """Writes .h5, or once the plan is checked .csv or a ROS 2 JointTrajectory in .yaml."""
        self._call(library.tp_save_motion, self._motion(plan), c.encode(path))

    def backbone(self, configs: ArrayLike) -> Floats:
        """From [..., dof] to [..., robot.backbone_points, 3]."""
        leading = np.shape(configs)[:-1]
        rows = c.floats(configs, "the configuration", *leading, self.robot.dof)
        points = np.empty((*leading, self.robot.backbone_points, 3), np.float32)
        library.tp_backbones(
            self._handle,
            c_void_p(rows.ctypes.data),
            rows.size // self.robot.dof,
            c_void_p(points.ctypes.data),
        )
        return points

    def configuration(self, state: State) -> Floats:
        """The configuration nearest to a sensed arm: where its next plan starts."""
        config = np.empty(self.robot.dof, np.float32)
        library.tp_configuration(
            self._handle, byref(values.state_to(state, self.robot)), c_void_p(config.ctypes.data)
        )
        return config

    def follow(self, plan: Plan | ArrayLike, *, declared_open: bool = False) -> None:
        """Checks a plan, and readies `step` for it."""
        self._call(library.tp_follow, self._motion(plan), c_bool(declared_open))

    def pursue(
        self, goal: ArrayLike | Reach, *, direction: ArrayLike | None = None, seed: int = 0
    ) -> None:
        """Readies `step` to plan from the sensed arm, and then to look and replan."""
        request = task_steps.request_to(goal, direction, self.robot, seed)
        if request.step_count != 1:
            raise BadInputError("bad_input", "only one goal is pursued; plan a task, and follow it")
        self._call(library.tp_pursue_step, request.steps, c.seed_of(seed))

    def set_camera(self, look: Callable[[], Cloud] | None) -> None:
        """`step` calls this for a depth image from the tip, in the base frame, with its origin."""

        def take(_: object, image: Any, error: Any) -> int:
            try:
                values.give_cloud(look() if look else np.empty((0, 3)), image[0])
            except BaseException as failure:
                return c.fail(error, failure)
            return 0

        with self._turn:
            self._look = c.Look(take) if look else None
            library.tp_set_camera(self._handle, self._look, None)

    def step(self, state: State) -> tuple[Command, bool]:
        """The next command, and whether it is the last. After a fault it brakes, then raises."""
        command, done = c.Command(), c_bool()
        self._call(library.tp_step, values.state_to(state, self.robot), command, byref(done))
        return values.command_from(command, self.robot), done.value
