"""A ROS 2 lab on loopback: a client of the node, a camera, TF, and an arm under a controller."""

import contextlib
import os
import subprocess
import sys
import threading
import time

import numpy as np
import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped, PoseStamped, TransformStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, Image, JointState, PointCloud2, PointField
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

import depth_views as views
import scans
from programs import ROOT, Program
from rigs import wait_until

HERE = ROOT / "tests" / "ros"
LOOPBACK = {
    "FASTDDS_DEFAULT_PROFILES_FILE": str(HERE / "loopback.xml"),
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # which leaves it to that file
    "ROS_DOMAIN_ID": str(60 + os.getpid() % 40),
}
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
JOINTS = [f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow")]
JOINTS += [f"wrist_{number}_joint" for number in (1, 2, 3)]


def fill(part, values, names="xyzw"):
    for name, value in zip(names, values, strict=False):
        setattr(part, name, float(value))


def seconds(point):
    return point.time_from_start.sec + point.time_from_start.nanosec / 1e9


class Controller:
    """The topic of ros2_control's joint_trajectory_controller, by its source's rules and defaults.
    A trajectory starts on arrival, from where the arm is, and its last point is then held."""

    def __init__(self, node):
        self.commands, self.refused = [], []
        self.times, self.points = [0], [scans.HOME]
        node.create_subscription(JointTrajectory, "/arm/joint_trajectory", self.take, 10)

    def joints(self):
        now = time.monotonic()
        return np.array([np.interp(now, self.times, one) for one in np.transpose(self.points)])

    def take(self, message):
        points, stamp = message.points, message.header.stamp
        if (
            sorted(message.joint_names) != sorted(JOINTS)
            or not points
            or any(points[-1].velocities)
            or any(len(point.positions) != len(JOINTS) or point.effort for point in points)
            or (stamp.sec, stamp.nanosec) != (0, 0)
        ):
            self.refused.append(message)
            return
        order = [message.joint_names.index(name) for name in JOINTS]
        self.points = [self.joints(), *(np.array(point.positions)[order] for point in points)]
        self.times = time.monotonic() + np.array([0, *map(seconds, points)])
        self.commands.append(self.points[-1])


class Lab:
    """Publishes what `sources` holds, by name, ten times a second; and the joints more often."""

    def __init__(self):
        self.node = node = rclpy.create_node("lab")
        self.controller = Controller(node)
        self.statuses, self.trajectories, self.markers = [], [], []
        self.sources, self.soft, self.gives_joints = {}, {}, True
        self.publishers = {}
        node.create_subscription(DiagnosticStatus, "/threadplan/status", self.hear, LATCHED)
        node.create_subscription(
            JointTrajectory, "/threadplan/trajectory", self.trajectories.append, 10
        )
        node.create_subscription(MarkerArray, "/threadplan/markers", self.markers.append, LATCHED)
        node.create_timer(0.1, lambda: [send() for send in list(self.sources.values())])
        node.create_timer(0.025, self.give_joints)

    def hear(self, status):
        values = {pair.key: pair.value for pair in status.values}
        assert (status.level == DiagnosticStatus.ERROR) == ("reason" in values)
        self.statuses.append(values | {"message": status.message})

    def header(self, frame):
        return Header(stamp=self.node.get_clock().now().to_msg(), frame_id=frame)

    def publisher(self, topic, kind, qos=10):
        if topic not in self.publishers:
            self.publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self.publishers[topic]

    def publish(self, topic, message, qos=10):
        self.publisher(topic, type(message), qos).publish(message)

    def give_joints(self):
        """In another order than the robot's, and with a gripper's too."""
        known = dict(zip(JOINTS, self.controller.joints(), strict=True)) | self.soft | {"grip": 0}
        names = sorted(known)
        state = JointState(name=names, position=[float(known[name]) for name in names])
        state.header = self.header("")
        if self.gives_joints:
            self.publish("/joint_states", state)

    def transform(self, parent, child, pose, static=False):
        message = TransformStamped(header=self.header(parent), child_frame_id=child)
        fill(message.transform.translation, pose[:3])
        fill(message.transform.rotation, pose[3:])
        self.publish(*(("/tf_static", message, LATCHED) if static else ("/tf", message)))

    def cloud(self, topic, frame, points):
        fields = [PointField(name="xyz"[i], offset=4 * i, datatype=7, count=1) for i in range(3)]
        message = PointCloud2(height=1, width=len(points), fields=fields, point_step=12)
        message.data.frombytes(points.astype("<f4").tobytes())

        def send():
            message.header = self.header(frame)
            self.publish(topic, message)

        self.sources[topic] = send

    def camera(self, folder, frame, depths):
        """`depths` are in metres, or a function gives them."""
        k = [views.FOCAL, 0, (views.WIDTH - 1) / 2, 0, views.FOCAL, (views.HEIGHT - 1) / 2, 0, 0, 1]
        size = {"height": views.HEIGHT, "width": views.WIDTH}

        def send():
            header = self.header(frame)
            metres = depths() if callable(depths) else depths
            image = Image(header=header, encoding="16UC1", step=2 * views.WIDTH, **size)
            image.data.frombytes(
                np.round(1000 * np.where(metres < 6, metres, 0)).astype("<u2").tobytes()
            )
            self.publish(f"{folder}/image_rect_raw", image, qos_profile_sensor_data)
            info = CameraInfo(header=header, k=np.array(k, float), **size)
            self.publish(f"{folder}/camera_info", info)

        self.sources[folder] = send

    def next_status(self, since, *states):
        def found():
            return [status for status in self.statuses[since:] if status["state"] in states]

        wait_until(found)
        return found()[0]

    def send_goal(self, goal, frame):
        """A point, or a pose of seven numbers."""
        if len(goal) == 3:
            topic, message = "goal_point", PointStamped(header=Header(frame_id=frame))
            fill(message.point, goal)
        else:
            topic, message = "goal", PoseStamped(header=self.header(frame))
            fill(message.pose.position, goal[:3])
            fill(message.pose.orientation, goal[3:])
        publisher = self.publisher(f"/threadplan/{topic}", type(message), LATCHED)
        wait_until(publisher.get_subscription_count)
        publisher.publish(message)

    def ask(self, goal, frame="base_link"):
        since = len(self.statuses)
        self.send_goal(goal, frame)
        return self.next_status(since, "planned", "refused")

    def call(self, service):
        client = self.node.create_client(Trigger, f"/threadplan/{service}")
        assert client.wait_for_service(60)
        answer = client.call_async(Trigger.Request())
        wait_until(answer.done)
        return answer.result().success

    def execute(self, meanwhile=lambda: None):
        """`meanwhile` is called once the arm is well under way. Returns the last status."""
        since, start = len(self.statuses), self.controller.joints()
        assert self.call("execute")
        wait_until(
            lambda: (
                np.abs(self.controller.joints() - start).max() > 0.05
                or len(self.statuses) > since + 1
            )
        )
        meanwhile()
        return self.next_status(since, "planned", "done", "refused", "stopped")

    def wait_for_listeners(self, process):
        """Every topic that we publish on must be one that the node reads."""
        wait_until(lambda: self.statuses or process.poll() is not None)
        assert self.statuses
        time.sleep(0.2)
        wait_until(lambda: all(one.get_subscription_count() for one in self.publishers.values()))


@contextlib.contextmanager
def open_lab():
    os.environ.update(LOOPBACK)
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    rclpy.init(
        args=["--ros-args", "--disable-external-lib-logs"],
        signal_handler_options=SignalHandlerOptions.NO,
    )
    lab, executor, ended = Lab(), SingleThreadedExecutor(), threading.Event()
    executor.add_node(lab.node)

    def spin():
        while not ended.is_set():
            executor.spin_once(0.1)

    spinner = threading.Thread(target=spin)
    spinner.start()
    try:
        yield lab
    finally:
        ended.set()
        spinner.join()
        lab.node.destroy_node()
        rclpy.shutdown()


def build_package(folder):
    """Returns the program that `ros2 run threadplan_ros planner` would start."""
    Program(sys.executable, folder)("-m", "colcon", "build", "--paths", ROOT / "ros")
    return folder / "install" / "threadplan_ros" / "lib" / "threadplan_ros" / "planner"


@contextlib.contextmanager
def running_node(program, folder, **parameters):
    settings = {"threadplan": {"ros__parameters": {"threads": 1, "device": "cpu"} | parameters}}
    (folder / "node.yaml").write_text(yaml.safe_dump(settings))
    script = f'. "{program.parents[3]}/setup.sh" && exec "$0" --ros-args --params-file node.yaml'
    paths = {"PYTHONPATH": f"{ROOT}/python:{HERE}/stand_in", "ROS_LOG_DIR": str(folder)}
    environment = os.environ | LOOPBACK | paths
    with subprocess.Popen(["sh", "-c", script, program], cwd=folder, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()
