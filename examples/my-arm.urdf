<?xml version="1.0"?>
<!-- A six-joint arm of no real make, for docs/tutorials/own-robot.md. -->
<robot name="my_arm">
  <link name="base">
    <inertial>
      <origin xyz="0 0 0.06"/><mass value="4"/>
      <inertia ixx="0.0084" iyy="0.0084" izz="0.0072" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.06"/><geometry><cylinder radius="0.06" length="0.12"/></geometry>
    </collision>
  </link>
  <joint name="pan" type="revolute">
    <parent link="base"/><child link="shoulder"/><origin xyz="0 0 0.12"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="100" velocity="2"/>
  </joint>
  <link name="shoulder">
    <inertial>
      <origin xyz="0 0 0.04"/><mass value="3"/>
      <inertia ixx="0.0039" iyy="0.0039" izz="0.0045" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.04"/><geometry><cylinder radius="0.055" length="0.08"/></geometry>
    </collision>
  </link>
  <joint name="lift" type="revolute">
    <parent link="shoulder"/><child link="upper_arm"/><origin xyz="0 0 0.08"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" effort="100" velocity="2"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.19"/><mass value="3"/>
      <inertia ixx="0.038" iyy="0.038" izz="0.003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.19"/><geometry><cylinder radius="0.045" length="0.38"/></geometry>
    </collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.38"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" effort="100" velocity="2"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.09"/><mass value="1.5"/>
      <inertia ixx="0.0046" iyy="0.0046" izz="0.0012" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.09"/><geometry><cylinder radius="0.04" length="0.18"/></geometry>
    </collision>
  </link>
  <joint name="roll" type="revolute">
    <parent link="forearm"/><child link="wrist_1"/><origin xyz="0 0 0.18"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="100" velocity="2"/>
  </joint>
  <link name="wrist_1">
    <inertial>
      <origin xyz="0 0 0.07"/><mass value="1"/>
      <inertia ixx="0.0019" iyy="0.0019" izz="0.00061" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.07"/><geometry><cylinder radius="0.035" length="0.14"/></geometry>
    </collision>
  </link>
  <joint name="pitch" type="revolute">
    <parent link="wrist_1"/><child link="wrist_2"/><origin xyz="0 0 0.14"/><axis xyz="0 1 0"/>
    <limit lower="-2.0" upper="2.0" effort="100" velocity="2"/>
  </joint>
  <link name="wrist_2">
    <inertial>
      <origin xyz="0 0 0.03"/><mass value="0.5"/>
      <inertia ixx="0.00026" iyy="0.00026" izz="0.00022" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.03"/><geometry><cylinder radius="0.03" length="0.06"/></geometry>
    </collision>
  </link>
  <joint name="twist" type="revolute">
    <parent link="wrist_2"/><child link="tool0"/><origin xyz="0 0 0.06"/><axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="100" velocity="2"/>
  </joint>
  <link name="tool0">
    <inertial>
      <origin xyz="0 0 0.01"/><mass value="0.2"/>
      <inertia ixx="5.2e-05" iyy="5.2e-05" izz="9e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.01"/><geometry><cylinder radius="0.03" length="0.02"/></geometry>
    </collision>
  </link>
</robot>
