<?xml version="1.0"?>
<package format="3">
  <name>threadplan_ros</name>
  <version>0.1.0</version>
  <description>
    A node that plans an arm through narrow openings and can drive it through ros2_control.
    It needs the Python package threadplan.
  </description>
  <maintainer email="nobody@threadplan.invalid">The threadplan project</maintainer>
  <license>MIT</license>

  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
