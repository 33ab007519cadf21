"""The node. It plans when a goal comes, and moves only when `execute` is called."""

import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped, Quaternion
from rcl_interfaces.msg import SetParametersResult
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

import threadplan as tp

from . import outputs
from .arm import ControlledArm
from .camera import TopicCamera
from .cell import Cell, latched
from .sensor_messages import CLOUD, MessageError
from .settings import read_settings
from .transforms import compose, pose_of, rotate
from .views import write_view, write_views_file

SPIN_PERIOD = 0.1  # s, between two looks at the signals


@dataclass
class Job:
    """One goal or calibration, from its request to its end."""

    state: str = "planning"
    findings: dict[str, Any] = field(default_factory=dict)
    rig: tp.Rig | None = None
    stopped: bool = False
    has_moved: bool = False
    calibrates: bool = False
    answered: threading.Event = field(default_factory=threading.Event)
    refusal: tp.ThreadError | None = None  # of a plan that the scene had overtaken

    def stop(self) -> None:
        self.stopped = True
        self.answered.set()
        if self.rig:
            self.rig.stop()


class PlannerNode(Node):
    """The executor's thread only listens. One other does the jobs, in turn."""

    def __init__(self) -> None:
        super().__init__("threadplan", automatically_declare_parameters_from_overrides=True)
        given = self.get_parameters_by_prefix("")
        self.settings = read_settings({name: given[name].value for name in given})
        self.add_on_set_parameters_callback(
            lambda _: SetParametersResult(reason="the parameters are read once, at the start")
        )
        self._job = self._running = Job("idle")  # the latest, and the one that is under way
        self._lock, self._worker = threading.RLock(), ThreadPoolExecutor(1)
        self._finished = self._worker.submit(lambda: None)
        self.planner = tp.Planner(**self.settings.planner, listener=self._hear)
        self.cell = Cell(self, self.settings.base_frame, self.settings.max_age)
        for topic in self.settings.topics:
            self.cell.watch(topic)
        self.cameras = [
            TopicCamera(self.cell, topic, self.settings.rectified)
            for topic in self.settings.cameras
        ]
        self.driver = None
        if controller := self.settings.controller:
            self.driver = ControlledArm(self, self.cell, self.planner.robot, controller)
        # The trajectory is not latched, or a controller that started later might run an old one.
        self._trajectories = self.create_publisher(JointTrajectory, "~/trajectory", 1)
        self._markers = self.create_publisher(MarkerArray, "~/markers", latched())
        self._statuses = self.create_publisher(DiagnosticStatus, "~/status", latched(10))
        self.create_subscription(PoseStamped, "~/goal", self._take_goal, 1)
        self.create_subscription(PointStamped, "~/goal_point", self._take_goal, 1)
        for name in ("execute", "stop", "calibrate"):
            self._serve(name, getattr(self, name))
        self._tell(self._job, "idle", "waiting for a goal")

    def _serve(self, name: str, act: Callable[[], tuple[bool, str]]) -> None:
        def answer(_: Any, response: Any) -> Any:
            with self._lock:
                response.success, response.message = act()
            return response

        self.create_service(Trigger, f"~/{name}", answer)

    def execute(self) -> tuple[bool, str]:
        job = self._job
        if "rig" not in self.settings.planner:
            return False, "the node has no `rig`, so it only plans"
        if job.state != "planned" or job.stopped:
            return False, f"no plan is waiting; the state is {job.state}"
        self._tell(job, "moving", "following the plan")
        job.answered.set()
        return True, "the arm sets off, unless the plan fails its last check"

    def stop(self) -> tuple[bool, str]:
        self._job.stop()
        return True, "any motion brakes, and any plan is dropped"

    def calibrate(self) -> tuple[bool, str]:
        if "rig" not in self.settings.planner:
            return False, "the node has no `rig`"
        if not self._begin(self._calibrate):
            return False, "the arm is moving; stop it first"
        return True, "planning the calibration's motion, which then waits for `execute`"

    def is_busy(self) -> bool:
        return not self._finished.done()

    def _take_goal(self, message: Any) -> None:
        with self._lock:
            if not self._begin(lambda job: self._pursue(job, message)):
                self._tell(self._job, "moving", "a goal came while moving, and is dropped", "busy")

    def _begin(self, work: Callable[[Job], None]) -> bool:
        if self._job.state == "moving":
            return False
        self._job.stop()
        job = self._job = Job()
        self._tell(job, "planning", "planning")
        self._finished = self._worker.submit(self._carry_out, job, work)
        return True

    def _carry_out(self, job: Job, work: Callable[[Job], None]) -> None:
        self._running = job
        try:
            if not job.stopped:
                work(job)
            if job.stopped and job.state == "planning":
                raise tp.UnsafeError("interrupted", "stopped at the user's request")
        except Exception as error:  # whatever it is, the client must hear of it
            fault = job.refusal or error
            # The library knows of a driver's failure only as text.
            if isinstance(fault.__cause__, tp.ThreadError):
                fault = fault.__cause__
            reason = fault.reason if isinstance(fault, tp.ThreadError) else "system"
            self._show(job, None)
            self._tell(job, "stopped" if job.has_moved else "refused", str(fault), reason)

    def _hear(self, key: str | None, value: Any) -> None:
        if key:
            self._running.findings[key] = value

    def _tell(self, job: Job, state: str, message: str, reason: str | None = None) -> None:
        """A job that another has replaced says no more."""
        with self._lock:
            job.state = state
            if job is not self._job:
                return
            values = {"state": state} | ({"reason": reason} if reason else {})
            status = outputs.status(self.get_name(), message, values | job.findings | values)
            self._statuses.publish(status)
        if reason:
            self.get_logger().error(f"{state} ({reason}): {message}")
        else:
            self.get_logger().info(f"{state}: {message}")

    def _show(self, job: Job, plan: tp.Plan | None) -> None:
        if job is self._job:
            self._markers.publish(outputs.markers(self.planner, plan, job.findings, self.cell.base))

    def _offer(self, job: Job, plan: tp.Plan) -> None:
        job.findings |= {"duration": plan.time[-1], "clearance": plan.clearance}
        job.findings |= {"confidence": plan.confidence, "unseen_depth": plan.unseen_depth}
        message = f"a plan of {plan.time[-1]:.1f} s has passed the check"
        if plan.unseen_depth > 0:
            message += (
                f"; it ends {1000 * plan.unseen_depth:.0f} mm inside space that no view shows"
            )
        trajectory = outputs.trajectory(plan, self.cell.base)
        self._show(job, plan)
        with self._lock:
            if not job.stopped:
                job.answered.clear()
                self._trajectories.publish(trajectory)
                self._tell(job, "planned", message)

    def _confirm(self, job: Job, plan: tp.Plan) -> bool:
        self._offer(job, plan)
        job.answered.wait()
        # The check needs a calibration, so the motion that makes one cannot have it.
        if not job.stopped and self.settings.topics and not job.calibrates:
            self._check_again(job, plan)
        agreed = not job.stopped and not job.refusal
        job.has_moved |= agreed
        return agreed

    def _check_again(self, job: Job, plan: tp.Plan) -> None:
        """Something may have come into the way while the plan waited."""
        # Only what is solid now counts. The run's own map says what is free, and holds the margin
        # for noise.
        solids: dict[str, Any] = {
            "complete": True,
            "sensor_noise": 0,
            "method": "no-prior",
            "model": None,
        }
        try:
            checker = tp.Planner(**self.settings.planner | solids)
            self._load_scene(checker, [])
            checker.check(plan)
        except tp.ThreadError as error:
            job.refusal = type(error)(error.reason, f"as the arm was to set off: {error}")

    def _load_scene(self, planner: tp.Planner, files: list[str]) -> None:
        settings, robot = self.settings, planner.robot
        with tempfile.TemporaryDirectory(prefix="threadplan-") as name:
            entries = []
            for number, topic in enumerate(settings.topics, start=1):
                view = self.cell.view(topic, outputs.coordinates(robot))
                try:
                    entry = write_view(view, number, robot.joints, Path(name))
                except MessageError as error:
                    raise tp.BadInputError("bad_message", f"{view.topic}: {error}") from None
                stated: dict[str, Any] = {"units": settings.units}
                stated |= (
                    {"from_sensor": settings.from_sensor}
                    if view.kind == CLOUD
                    else {"rectified": settings.rectified}
                )
                entries.append(entry | {key: value for key, value in stated.items() if value})
            write_views_file(entries, Path(name))
            if paths := files + ([name] if entries else []):
                try:
                    planner.load_scene(*paths, crop=settings.crop or None)
                except tp.ThreadError as error:  # the folder is gone when this is read
                    message = error.message.replace(f"{name}/", "").replace(name, "the topics")
                    raise type(error)(error.reason, message) from None

    def _goal(self, message: Any) -> tp.Reach:
        posed = isinstance(message, PoseStamped)
        orientation = self.settings.orientation if posed else "none"
        turn = Quaternion(w=1.0) if orientation == "none" else message.pose.orientation
        local = pose_of(message.pose.position if posed else message.point, turn)
        if local is None:
            raise tp.BadInputError("bad_goal", "a goal needs a finite place and a unit quaternion")
        pose = compose(
            self.cell.patiently(lambda: self.cell.pose(message.header, "the goal")), local
        )
        x_axis, _, z_axis = (rotate(pose[3:], axis) for axis in np.eye(3))
        return tp.Reach(
            pose[:3],
            direction=None if orientation == "none" else z_axis,
            x_axis=x_axis if orientation == "full" else None,
        )

    def _rig_for(self, job: Job) -> tp.Rig:
        job.rig = tp.Rig(
            self.planner, lambda plan: self._confirm(job, plan), self.driver, self.cameras
        )
        return job.rig

    def _pursue(self, job: Job, message: Any) -> None:
        goal, seed = self._goal(message), self.settings.planner.get("seed", 0)
        job.findings["goal"] = goal.points
        self._load_scene(self.planner, self.settings.files)
        if "rig" in self.settings.planner:
            name = datetime.now().strftime("episode-%Y%m%d-%H%M%S-%f.h5")
            self._rig_for(job).run(goal, Path(self.settings.episodes, name), seed=seed)
            self._tell(job, "done", "the tip is at the goal")
        else:
            names = outputs.coordinates(self.planner.robot)
            start = self.cell.patiently(lambda: self.cell.configuration(names))
            self._offer(job, self.planner.plan(goal, start=start, seed=seed))

    def _calibrate(self, job: Job) -> None:
        job.calibrates = True
        self._load_scene(self.planner, self.settings.files)
        self._rig_for(job).calibrate()
        self._tell(job, "done", "the rig is calibrated")


def main() -> int:
    # rclpy's own handlers would cut the topics at once, and the arm must first brake through them.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP):
        signal.signal(number, lambda number, _: signals.append(number))
    try:
        node = PlannerNode()
    except (tp.ThreadError, TypeError) as error:
        print(f"threadplan: {error}", file=sys.stderr)
        return 2
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not signals:
            executor.spin_once(SPIN_PERIOD)
    finally:
        while node.is_busy():
            node.stop()
            executor.spin_once(SPIN_PERIOD)
        node.destroy_node()
        rclpy.shutdown()
    return 0
