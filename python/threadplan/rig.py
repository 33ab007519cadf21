"""Moving a rig under all of the guards, with the shipped drivers or one written in Python."""

import ctypes
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from . import steps, values
from ._library import Name, library
from .errors import ThreadError
from .planner import Planner
from .values import Command, Plan


@dataclass(frozen=True, eq=False)
class Reading:
    time: float  # time.monotonic() at the oldest of these
    joints: ArrayLike
    tip: ArrayLike | None = None  # [4, 4], the tip sensor's pose in the frame of its source
    # Or, as the rig file's `shape_sensor` says, points [count, 3] or curvatures [segments, 3].
    shape: ArrayLike | None = None


class Driver(Protocol):
    """No call may block for a control period, and an exception stops the robot.

    It may `vent()`, and `look()`, which gives the tip camera's image as a Cloud with its origin.
    """

    def read(self) -> Reading: ...

    def send(self, command: Command) -> None:
        """If no other follows, the arm must come to rest at this one."""

    def stop(self) -> None:
        """Holds the joints. It may come at any time, and more than once."""


@dataclass(frozen=True, eq=False)
class DepthFrame:
    """An image with no lens distortion, in a frame with x to the right, y down and z forward."""

    time: float  # time.monotonic() at its exposure
    depths: ArrayLike  # [height, width], metres along z; 0 or NaN is no return
    intrinsics: ArrayLike  # fx, fy, cx and cy, in pixels


class DepthCamera(Protocol):
    """It is called from another thread, and an exception stops the robot."""

    def take(self) -> DepthFrame | None:
        """The newest frame. If no new one has come, it returns None at once."""


class Rig:
    """`planner` was made with `rig=`. The arm moves only if `confirm` returns True.

    `depth_cameras` are those of `kind: supplied` in the rig file, in their order.
    """

    def __init__(
        self,
        planner: Planner,
        confirm: Callable[[Plan], bool],
        driver: Driver | None = None,
        depth_cameras: Sequence[DepthCamera] = (),
    ) -> None:
        self.planner, self._confirm, self._driver = planner, confirm, driver
        self._depth_cameras = tuple(depth_cameras)
        self._stop = ctypes.c_int()
        self._failures: list[BaseException] = []

    def calibrate(self, samples: int | None = None) -> None:
        """As `thread calibrate`, clear of the planner's scene."""
        self._drive(False, lambda person: (library.tp_rig_calibrate, person, samples or 0))
        self.planner.robot = values.robot_from(library.tp_robot_of(self.planner._handle))

    def run(
        self,
        goal: Plan | ArrayLike | steps.Steps,
        episode: Name,
        *,
        direction: ArrayLike | None = None,
        seed: int = 0,
        declared_open: bool = False,
        adapt: Name | None = None,
        withdraw: bool = False,
    ) -> None:
        """Follows a plan, or plans as `Planner.plan` does from where the arm stands."""
        request = c.RunRequest(
            seed=c.seed_of(seed),
            episode=c.encode(episode),
            adapt=c.encode(adapt),
            withdraw=withdraw,
        )
        if isinstance(goal, Plan):
            request.motion = ctypes.pointer(values.motion_to(goal, self.planner.robot))
        elif steps.are_steps(goal):
            task = steps.request_to(goal, direction, self.planner.robot, seed)
            request.task = ctypes.pointer(task)
        else:
            c.point(request, "goal", np.asarray(goal), 3)
            c.point(request, "direction", direction, 3)

        def call(person: Any) -> tuple[Any, ...]:
            request.person = ctypes.pointer(person)
            return library.tp_run, request

        self._drive(declared_open, call)

    def stop(self) -> None:
        """From any thread: brakes the motion that is under way, as Ctrl-C does."""
        self._stop.value = 1

    def _drive(self, declared_open: bool, call: Callable[[Any], tuple[Any, ...]]) -> None:
        self._stop.value = 0
        self._failures.clear()
        person = c.Operator(
            c.Confirm(self._ask), stop=ctypes.pointer(self._stop), declared_open=declared_open
        )
        if self._driver is not None:
            person.driver = ctypes.pointer(self._wrap(self._driver))
        cameras = [self._wrap_camera(camera) for camera in self._depth_cameras]
        person.depth_cameras = (c.DepthCamera * len(cameras))(*cameras)
        person.depth_camera_count = len(cameras)
        # In another thread, so that this one hears Ctrl-C. Leaving waits for the arm to rest.
        with ThreadPoolExecutor(1) as pool:
            try:
                pool.submit(self.planner._call, *call(person)).result()
            except ThreadError as error:
                raise error from next(iter(self._failures), None)
            finally:
                self.stop()
        if self._failures:
            raise self._failures[0]

    def _attempt(self, work: Callable[[], object], error: Any = None) -> int:
        """No exception may cross the library."""
        try:
            work()
        except BaseException as failure:
            self._failures.append(failure)
            if error:
                return c.fail(error, failure)
            self.stop()
            return c.DEVICE_FAILED
        return 0

    def _ask(self, _: object, motion: Any) -> bool:
        answers: list[object] = []
        self._attempt(
            lambda: answers.append(self._confirm(values.plan_from(motion[0], self.planner.robot)))
        )
        # Only a real True: the text "no" is true as well.
        return any(answer is True or answer is np.True_ for answer in answers)

    def _wrap_camera(self, camera: DepthCamera) -> Any:
        kept = [np.empty(0)]  # the library reads a frame's depths after `take` has returned

        def take(raw: Any) -> None:
            if (frame := camera.take()) is None:
                return
            depths = kept[0] = np.array(frame.depths, np.float32, order="C")
            if depths.ndim != 2:
                raise ValueError(f"the depths must be [height, width], not {list(depths.shape)}")
            raw.fx, raw.fy, raw.cx, raw.cy = c.floats(frame.intrinsics, "the intrinsics", 4)
            raw.time, (raw.height, raw.width) = frame.time, depths.shape
            raw.depths = depths.ctypes.data

        return c.DepthCamera(
            take=c.Take(lambda _, raw, error: self._attempt(lambda: take(raw[0]), error))
        )

    def _wrap(self, driver: Driver) -> Any:
        robot = self.planner.robot

        def read(state: Any) -> None:
            reading = driver.read()
            state.time = reading.time
            state.joints[: robot.joints] = c.floats(
                reading.joints, "the joints", robot.joints
            ).tolist()
            if reading.tip is not None:
                np.ctypeslib.as_array(state.tip)[:] = c.floats(reading.tip, "the tip", 4, 4)[:3].T
            if reading.shape is not None:
                shape = c.floats(reading.shape, "the shape", -1, 3)
                np.ctypeslib.as_array(state.backbone)[: len(shape)] = shape

        raw = c.Driver(
            read=c.Read(lambda _, state, error: self._attempt(lambda: read(state[0]), error)),
            send=c.Send(
                lambda _, command, error: self._attempt(
                    lambda: driver.send(values.command_from(command[0], robot)), error
                )
            ),
            stop=c.Act(lambda _: self._attempt(driver.stop)),
        )
        if vent := getattr(driver, "vent", None):
            raw.vent = c.Act(lambda _: self._attempt(vent))
        if look := getattr(driver, "look", None):
            take = c.Look(
                lambda _, image, error: self._attempt(
                    lambda: values.give_cloud(look(), image[0]), error
                )
            )
            raw.kept, raw.look = take, ctypes.cast(take, ctypes.c_void_p)
        return raw
