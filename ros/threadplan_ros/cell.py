"""What the topics say of the robot and its cell: TF, the joints, and the newest images."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from sensor_msgs import msg as sensor_types
from tf2_msgs.msg import TFMessage

from threadplan import BadInputError, DeviceError, ThreadError

from . import sensor_messages as sensors
from .joints import Joints
from .transforms import PlacementError, Pose, Transforms, frame_name, stamp_of
from .views import View, camera_topic

HISTORY = 10.0  # s, as tf2's own buffer keeps
CLOCK_SLACK = 0.05  # s, that a stamp may lie ahead of our clock
TF_DEPTH = 100  # messages, as in tf2_ros
UPKEEP_PERIOD, RETRY_PERIOD = 0.2, 0.01  # s

Result = TypeVar("Result")


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Newest:
    """The last message on a topic of sensor_msgs. It is decoded only when it is wanted."""

    def __init__(self, node: Node, topic: str, kinds: set[str]) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.count = 0  # of the messages so far
        self._node, self._kinds = node, kinds
        self._subscription: Any = None
        self._offered: tuple[str, bool, bool] | None = None
        self._last: tuple[str, bytes] | None = None

    def connect(self) -> None:
        """Asks for what every publisher offers. Large images are often lost at best effort."""
        offers = self._node.get_publishers_info_by_topic(self.topic)
        offers = [offer for offer in offers if offer.topic_type in self._kinds]
        if not offers:
            return
        kind, profiles = offers[0].topic_type, [offer.qos_profile for offer in offers]
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in profiles)
        kept = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in profiles)
        if self._offered == (kind, reliable, kept):
            return
        self._offered = kind, reliable, kept
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        qos = latched() if kept else QoSProfile(depth=1)
        qos.reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT

        def keep(data: bytes) -> None:
            self._last = kind, data
            self.count += 1

        self._subscription = self._node.create_subscription(
            _type_of(kind), self.topic, keep, qos, raw=True
        )

    def get(self) -> tuple[str, Any]:
        """Its type, and the message."""
        if self._last is None:
            kinds = " or ".join(sorted(kind.rpartition("/")[2] for kind in self._kinds))
            raise DeviceError("no_message", f"no {kinds} has come on {self.topic}")
        kind, data = self._last
        return kind, deserialize_message(data, _type_of(kind))


def _type_of(kind: str) -> Any:
    return getattr(sensor_types, kind.rpartition("/")[2])


class Cell:
    """The node's executor fills it, and other threads ask it. Nothing is ever extrapolated."""

    def __init__(self, node: Node, base: str, max_age: float) -> None:
        self.base, self.max_age = frame_name(base), max_age
        self._node, self._lock = node, threading.Lock()
        self._transforms, self._joints = Transforms(), Joints()
        self._heard: dict[str, float] = {}  # when each joint last came, by time.monotonic()
        self._sensors: dict[str, tuple[Newest, Newest]] = {}  # each with its CameraInfo
        self._now = self._clock()
        subscribe = node.create_subscription
        subscribe(TFMessage, "/tf", lambda tf: self._take_tf(tf, False), TF_DEPTH)
        subscribe(TFMessage, "/tf_static", lambda tf: self._take_tf(tf, True), latched(TF_DEPTH))
        self._joint_topic = node.resolve_topic_name("joint_states")
        subscribe(
            sensor_types.JointState, "joint_states", self._take_joints, qos_profile_sensor_data
        )
        node.create_timer(UPKEEP_PERIOD, self._keep_up)

    def watch(self, topic: str) -> tuple[Newest, Newest]:
        """Returns the topic's messages, and those of its CameraInfo."""
        images = Newest(self._node, topic, sensors.TYPES)
        camera = Newest(self._node, camera_topic(images.topic), {sensors.CAMERA_INFO})
        return self._sensors.setdefault(topic, (images, camera))

    def _clock(self) -> int:
        return int(self._node.get_clock().now().nanoseconds)

    def _take_tf(self, message: Any, static: bool) -> None:
        with self._lock:
            for transform in message.transforms:
                self._transforms.add(transform, static)

    def _take_joints(self, message: Any) -> None:
        with self._lock:
            self._joints.add(message)
            self._heard |= dict.fromkeys(message.name[: len(message.position)], time.monotonic())

    def _keep_up(self) -> None:
        for pair in self._sensors.values():
            for newest in pair:
                newest.connect()
        before, self._now = self._now, self._clock()
        with self._lock:
            if self._now < before:  # a simulator was reset, or a bag began again
                self._transforms.stamps.clear()
                self._transforms.readings.clear()
                self._joints = Joints()
            for history in (self._transforms, self._joints):
                history.forget(self._now - int(HISTORY * 1e9))

    def age(self, stamp: int, what: str) -> float:
        age = (self._clock() - stamp) / 1e9
        if age < -CLOCK_SLACK:
            raise DeviceError(
                "clock_mismatch",
                f"{what} is stamped {-age:.2f} s ahead of this node's clock; synchronise the "
                "computers, and give every node the same use_sim_time",
            )
        return max(age, 0)

    def _require_fresh(self, stamp: int, what: str, reason: str) -> None:
        if (age := self.age(stamp, what)) > self.max_age:
            fault = f"is {age:.1f} s old" if stamp else "has no time stamp"
            raise DeviceError(reason, f"{what} {fault}, and max_age is {self.max_age:g} s")

    def patiently(self, ask: Callable[[], Result]) -> Result:
        """A transform comes a little after the image that needs it."""
        deadline = time.monotonic() + self.max_age
        while True:
            try:
                return ask()
            except ThreadError:
                if time.monotonic() >= deadline:
                    raise
            time.sleep(RETRY_PERIOD)

    def pose(self, header: Any, what: str) -> Pose:
        """Of its frame in the base's. As in TF, a stamp of zero means the latest that is known."""
        frame, stamp = frame_name(header.frame_id), stamp_of(header)
        try:
            with self._lock:
                ends = self._transforms.ends(self.base, frame)
                for link, end in ends.items():
                    self._require_fresh(end, f"the transform of {link}", "stale_transform")
                return self._transforms.pose(
                    self.base, frame, stamp or min(ends.values(), default=0)
                )
        except PlacementError as error:
            raise BadInputError("no_transform", f"{what} cannot be placed: {error}") from None

    def joints(self, names: Sequence[str]) -> tuple[float, list[float]]:
        """The age of the oldest of their newest readings, and those readings."""
        with self._lock:
            if missing := self._joints.lacks(names):
                raise DeviceError(
                    "no_joint_state", f"{self._joint_topic} has not given {', '.join(missing)}"
                )
            stamps = [self._joints.stamps[name][-1] for name in names]
            self.age(max(stamps), self._joint_topic)
            # A simulator's clock stops with its messages, so their arrival counts too.
            silence = time.monotonic() - min(self._heard[name] for name in names)
            age = max(self.age(min(stamps), self._joint_topic), silence)
            return age, [self._joints.positions[name][-1] for name in names]

    def configuration(self, names: Sequence[str]) -> list[float]:
        age, values = self.joints(names)
        if age > self.max_age:
            raise DeviceError(
                "stale_reading", f"the state on {self._joint_topic} is {age:.1f} s old"
            )
        return values

    def capture(self, topic: str) -> tuple[str, Any, Any]:
        """The topic's type, its newest message, and for an image the CameraInfo."""
        images, camera = self._sensors[topic]
        kind, message = images.get()
        self._require_fresh(
            stamp_of(message.header), f"the last message on {images.topic}", "stale_reading"
        )
        return kind, message, None if kind == sensors.CLOUD else camera.get()[1]

    def view(self, topic: str, names: Sequence[str]) -> View:
        """The robot's coordinates, `names`, go with it if JointState gives them all."""
        kind, message, camera = self.patiently(lambda: self.capture(topic))
        topic = self._sensors[topic][0].topic
        pose = self.patiently(lambda: self.pose(message.header, topic))
        config = self.patiently(lambda: self._robot_in(message.header, names, topic))
        return View(topic, kind, message, pose, camera, config)

    def _robot_in(self, header: Any, names: Sequence[str], topic: str) -> list[float] | None:
        try:
            with self._lock:
                if self._joints.lacks(names):
                    return None
                return self._joints.at(names, stamp_of(header))
        except PlacementError as error:
            raise DeviceError(
                "stale_reading",
                f"the robot's pose in the last message on {topic} is unknown: {error}",
            ) from None
