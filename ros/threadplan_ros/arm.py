"""A rig's driver for an arm under ros2_control's joint_trajectory_controller."""

import time

from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from threadplan import Command, DeviceError, Reading, Robot

from .cell import Cell
from .outputs import trajectory_point


class ControlledArm:
    """Each command is a trajectory of one point, so the arm rests there if no other follows."""

    def __init__(self, node: Node, cell: Cell, robot: Robot, controller: str) -> None:
        self._cell, self._robot = cell, robot
        self._commands = node.create_publisher(JointTrajectory, f"{controller}/joint_trajectory", 1)
        self._moving = False

    def read(self) -> Reading:
        if self._commands.get_subscription_count() == 0:
            raise DeviceError(
                "no_controller", f"no controller listens on {self._commands.topic_name}"
            )
        age, joints = self._cell.joints(self._robot.joint_names)
        return Reading(time.monotonic() - age, joints)

    def send(self, command: Command) -> None:
        self._moving = True
        self._go_to(command.joints.tolist())

    def stop(self) -> None:
        """An arm that we have not moved is left alone, and a stale reading is no place to go to."""
        if self._moving:
            self._moving = False
            age, joints = self._cell.joints(self._robot.joint_names)
            if age <= self._robot.control_period:
                self._go_to(joints)

    def _go_to(self, joints: list[float]) -> None:
        # With no stamp it starts on arrival. With no velocities the controller moves at a steady
        # rate, and does not refuse it for ending in motion.
        point = trajectory_point(self._robot.control_period, joints)
        self._commands.publish(
            JointTrajectory(joint_names=list(self._robot.joint_names), points=[point])
        )
