<?xml version="1.0"?>
<!-- A stand-in for the upper body of a Unitree G1 with a right Dex3 hand, for the emulator and the tests.
     Its joints have the robot's names and roughly its places, ranges and masses. Its shapes are plain boxes
     and cylinders, and not the robot's, so never check a real robot's motion with it. -->
<robot name="g1-stand-in">
  <link name="pelvis">
    <inertial><origin xyz="0 0 -0.08"/><mass value="4"/><inertia ixx="0.0032" iyy="0.0032" izz="0.0032" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.08"/><geometry><box size="0.14 0.3 0.16"/></geometry></collision>
  </link>
  <link name="waist_yaw_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.2"/><inertia ixx="0.00016" iyy="0.00016" izz="0.00016" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="waist_yaw_joint" type="revolute"><parent link="pelvis"/><child link="waist_yaw_link"/>
    <origin xyz="0 0 0"/><axis xyz="0 0 1"/><limit lower="-2.6" upper="2.6" effort="88" velocity="10"/></joint>
  <link name="waist_roll_link">
    <inertial><origin xyz="0 0 0"/><mass value="0.1"/><inertia ixx="8e-05" iyy="8e-05" izz="8e-05" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="waist_roll_joint" type="revolute"><parent link="waist_yaw_link"/><child link="waist_roll_link"/>
    <origin xyz="0 0 0.044"/><axis xyz="1 0 0"/><limit lower="-0.5" upper="0.5" effort="50" velocity="10"/></joint>
  <link name="torso_link">
    <inertial><origin xyz="0 0 0.15"/><mass value="8"/><inertia ixx="0.0064" iyy="0.0064" izz="0.0064" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.15"/><geometry><box size="0.15 0.19 0.3"/></geometry></collision>
    <collision><origin xyz="0 0 0.4"/><geometry><box size="0.14 0.15 0.18"/></geometry></collision>
  </link>
  <joint name="waist_pitch_joint" type="revolute"><parent link="waist_roll_link"/><child link="torso_link"/>
    <origin xyz="0 0 0"/><axis xyz="0 1 0"/><limit lower="-0.5" upper="0.5" effort="50" velocity="10"/></joint>
  <link name="right_shoulder_pitch_link">
    <inertial><origin xyz="0 -0.04 -0.01"/><mass value="0.7"/><inertia ixx="0.00056" iyy="0.00056" izz="0.00056" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 -0.04 -0.01" rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.05"/></geometry></collision>
  </link>
  <joint name="right_shoulder_pitch_joint" type="revolute"><parent link="torso_link"/><child link="right_shoulder_pitch_link"/>
    <origin xyz="0 -0.1 0.248" rpy="-0.28 0 0"/><axis xyz="0 1 0"/><limit lower="-3.08" upper="2.67" effort="25" velocity="10"/></joint>
  <link name="right_shoulder_roll_link">
    <inertial><origin xyz="0 -0.006 -0.055"/><mass value="0.65"/><inertia ixx="0.00052" iyy="0.00052" izz="0.00052" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 -0.006 -0.055"/><geometry><cylinder radius="0.03" length="0.03"/></geometry></collision>
  </link>
  <joint name="right_shoulder_roll_joint" type="revolute"><parent link="right_shoulder_pitch_link"/><child link="right_shoulder_roll_link"/>
    <origin xyz="0 -0.038 -0.014" rpy="0.28 0 0"/><axis xyz="1 0 0"/><limit lower="-2.25" upper="1.58" effort="25" velocity="10"/></joint>
  <link name="right_shoulder_yaw_link">
    <inertial><origin xyz="0.01 0 -0.06"/><mass value="0.75"/><inertia ixx="0.0006" iyy="0.0006" izz="0.0006" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.01 0 -0.06"/><geometry><cylinder radius="0.03" length="0.1"/></geometry></collision>
  </link>
  <joint name="right_shoulder_yaw_joint" type="revolute"><parent link="right_shoulder_roll_link"/><child link="right_shoulder_yaw_link"/>
    <origin xyz="0 -0.006 -0.103"/><axis xyz="0 0 1"/><limit lower="-2.6" upper="2.6" effort="25" velocity="10"/></joint>
  <link name="right_elbow_link">
    <inertial><origin xyz="0.06 0 -0.01"/><mass value="0.6"/><inertia ixx="0.00048" iyy="0.00048" izz="0.00048" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.06 0 -0.01" rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.08"/></geometry></collision>
  </link>
  <joint name="right_elbow_joint" type="revolute"><parent link="right_shoulder_yaw_link"/><child link="right_elbow_link"/>
    <origin xyz="0.016 0 -0.08"/><axis xyz="0 1 0"/><limit lower="-1.04" upper="2.09" effort="25" velocity="10"/></joint>
  <link name="right_wrist_roll_link">
    <inertial><origin xyz="0.015 0 0"/><mass value="0.1"/><inertia ixx="8e-05" iyy="8e-05" izz="8e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.015 0 0" rpy="0 1.5708 0"/><geometry><cylinder radius="0.028" length="0.03"/></geometry></collision>
  </link>
  <joint name="right_wrist_roll_joint" type="revolute"><parent link="right_elbow_link"/><child link="right_wrist_roll_link"/>
    <origin xyz="0.1 0 -0.01"/><axis xyz="1 0 0"/><limit lower="-1.97" upper="1.97" effort="25" velocity="10"/></joint>
  <link name="right_wrist_pitch_link">
    <inertial><origin xyz="0.023 0 0"/><mass value="0.5"/><inertia ixx="0.0004" iyy="0.0004" izz="0.0004" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.023 0 0"/><geometry><box size="0.07 0.05 0.05"/></geometry></collision>
  </link>
  <joint name="right_wrist_pitch_joint" type="revolute"><parent link="right_wrist_roll_link"/><child link="right_wrist_pitch_link"/>
    <origin xyz="0.038 0 0"/><axis xyz="0 1 0"/><limit lower="-1.61" upper="1.61" effort="5" velocity="10"/></joint>
  <link name="right_wrist_yaw_link">
    <inertial><origin xyz="0.022 0 0"/><mass value="0.1"/><inertia ixx="8e-05" iyy="8e-05" izz="8e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.022 0 0"/><geometry><box size="0.04 0.05 0.06"/></geometry></collision>
  </link>
  <joint name="right_wrist_yaw_joint" type="revolute"><parent link="right_wrist_pitch_link"/><child link="right_wrist_yaw_link"/>
    <origin xyz="0.046 0 0"/><axis xyz="0 0 1"/><limit lower="-1.61" upper="1.61" effort="5" velocity="10"/></joint>
  <link name="right_hand_palm_link">
    <inertial><origin xyz="0.045 0 0"/><mass value="0.4"/><inertia ixx="0.00032" iyy="0.00032" izz="0.00032" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.045 0 0"/><geometry><box size="0.09 0.04 0.085"/></geometry></collision>
  </link>
  <joint name="right_hand_palm_joint" type="fixed"><parent link="right_wrist_yaw_link"/><child link="right_hand_palm_link"/>
    <origin xyz="0.042 0 0"/></joint>
  <link name="left_shoulder_pitch_link">
    <inertial><origin xyz="0 0.04 -0.01"/><mass value="0.7"/><inertia ixx="0.00056" iyy="0.00056" izz="0.00056" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0.04 -0.01" rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.05"/></geometry></collision>
  </link>
  <joint name="left_shoulder_pitch_joint" type="revolute"><parent link="torso_link"/><child link="left_shoulder_pitch_link"/>
    <origin xyz="0 0.1 0.248" rpy="0.28 0 0"/><axis xyz="0 1 0"/><limit lower="-3.08" upper="2.67" effort="25" velocity="10"/></joint>
  <link name="left_shoulder_roll_link">
    <inertial><origin xyz="0 0.006 -0.055"/><mass value="0.65"/><inertia ixx="0.00052" iyy="0.00052" izz="0.00052" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0.006 -0.055"/><geometry><cylinder radius="0.03" length="0.03"/></geometry></collision>
  </link>
  <joint name="left_shoulder_roll_joint" type="revolute"><parent link="left_shoulder_pitch_link"/><child link="left_shoulder_roll_link"/>
    <origin xyz="0 0.038 -0.014" rpy="-0.28 0 0"/><axis xyz="1 0 0"/><limit lower="-1.58" upper="2.25" effort="25" velocity="10"/></joint>
  <link name="left_shoulder_yaw_link">
    <inertial><origin xyz="0.01 0 -0.06"/><mass value="0.75"/><inertia ixx="0.0006" iyy="0.0006" izz="0.0006" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.01 0 -0.06"/><geometry><cylinder radius="0.03" length="0.1"/></geometry></collision>
  </link>
  <joint name="left_shoulder_yaw_joint" type="revolute"><parent link="left_shoulder_roll_link"/><child link="left_shoulder_yaw_link"/>
    <origin xyz="0 0.006 -0.103"/><axis xyz="0 0 1"/><limit lower="-2.6" upper="2.6" effort="25" velocity="10"/></joint>
  <link name="left_elbow_link">
    <inertial><origin xyz="0.06 0 -0.01"/><mass value="0.6"/><inertia ixx="0.00048" iyy="0.00048" izz="0.00048" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.06 0 -0.01" rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.08"/></geometry></collision>
  </link>
  <joint name="left_elbow_joint" type="revolute"><parent link="left_shoulder_yaw_link"/><child link="left_elbow_link"/>
    <origin xyz="0.016 0 -0.08"/><axis xyz="0 1 0"/><limit lower="-1.04" upper="2.09" effort="25" velocity="10"/></joint>
  <link name="left_wrist_roll_link">
    <inertial><origin xyz="0.015 0 0"/><mass value="0.1"/><inertia ixx="8e-05" iyy="8e-05" izz="8e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.015 0 0" rpy="0 1.5708 0"/><geometry><cylinder radius="0.028" length="0.03"/></geometry></collision>
  </link>
  <joint name="left_wrist_roll_joint" type="revolute"><parent link="left_elbow_link"/><child link="left_wrist_roll_link"/>
    <origin xyz="0.1 0 -0.01"/><axis xyz="1 0 0"/><limit lower="-1.97" upper="1.97" effort="25" velocity="10"/></joint>
  <link name="left_wrist_pitch_link">
    <inertial><origin xyz="0.023 0 0"/><mass value="0.5"/><inertia ixx="0.0004" iyy="0.0004" izz="0.0004" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.023 0 0"/><geometry><box size="0.07 0.05 0.05"/></geometry></collision>
  </link>
  <joint name="left_wrist_pitch_joint" type="revolute"><parent link="left_wrist_roll_link"/><child link="left_wrist_pitch_link"/>
    <origin xyz="0.038 0 0"/><axis xyz="0 1 0"/><limit lower="-1.61" upper="1.61" effort="5" velocity="10"/></joint>
  <link name="left_wrist_yaw_link">
    <inertial><origin xyz="0.022 0 0"/><mass value="0.1"/><inertia ixx="8e-05" iyy="8e-05" izz="8e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.022 0 0"/><geometry><box size="0.04 0.05 0.06"/></geometry></collision>
  </link>
  <joint name="left_wrist_yaw_joint" type="revolute"><parent link="left_wrist_pitch_link"/><child link="left_wrist_yaw_link"/>
    <origin xyz="0.046 0 0"/><axis xyz="0 0 1"/><limit lower="-1.61" upper="1.61" effort="5" velocity="10"/></joint>
  <link name="left_hand_palm_link">
    <inertial><origin xyz="0.08 0 0"/><mass value="0.7"/><inertia ixx="0.00056" iyy="0.00056" izz="0.00056" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.08 0 0"/><geometry><box size="0.16 0.04 0.085"/></geometry></collision>
  </link>
  <joint name="left_hand_palm_joint" type="fixed"><parent link="left_wrist_yaw_link"/><child link="left_hand_palm_link"/>
    <origin xyz="0.042 0 0"/></joint>
  <link name="right_hand_thumb_0_link">
    <inertial><origin xyz="0 0.01 0"/><mass value="0.08"/><inertia ixx="6e-05" iyy="6e-05" izz="6e-05" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="right_hand_thumb_0_joint" type="revolute"><parent link="right_hand_palm_link"/><child link="right_hand_thumb_0_link"/>
    <origin xyz="0.025 0 0"/><axis xyz="0 1 0"/><limit lower="-1.04" upper="1.04" effort="1.4" velocity="10"/></joint>
  <link name="right_hand_thumb_1_link">
    <inertial><origin xyz="0 0.023 0"/><mass value="0.06"/><inertia ixx="5e-05" iyy="5e-05" izz="5e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0.023 0"/><geometry><box size="0.024 0.046 0.024"/></geometry></collision>
  </link>
  <joint name="right_hand_thumb_1_joint" type="revolute"><parent link="right_hand_thumb_0_link"/><child link="right_hand_thumb_1_link"/>
    <origin xyz="0 0.02 0"/><axis xyz="0 0 1"/><limit lower="-1.04" upper="0.61" effort="1.4" velocity="10"/></joint>
  <link name="right_hand_thumb_2_link">
    <inertial><origin xyz="0 0.025 0"/><mass value="0.02"/><inertia ixx="2e-05" iyy="2e-05" izz="2e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0.025 0"/><geometry><box size="0.018 0.05 0.022"/></geometry></collision>
  </link>
  <joint name="right_hand_thumb_2_joint" type="revolute"><parent link="right_hand_thumb_1_link"/><child link="right_hand_thumb_2_link"/>
    <origin xyz="0 0.046 0"/><axis xyz="0 0 1"/><limit lower="-1.74" upper="0" effort="1.4" velocity="10"/></joint>
  <link name="right_hand_index_0_link">
    <inertial><origin xyz="0.023 0 0"/><mass value="0.06"/><inertia ixx="5e-05" iyy="5e-05" izz="5e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.023 0 0"/><geometry><box size="0.046 0.024 0.024"/></geometry></collision>
  </link>
  <joint name="right_hand_index_0_joint" type="revolute"><parent link="right_hand_palm_link"/><child link="right_hand_index_0_link"/>
    <origin xyz="0.078 0 0.028"/><axis xyz="0 0 1"/><limit lower="0" upper="1.57" effort="1.4" velocity="10"/></joint>
  <link name="right_hand_index_1_link">
    <inertial><origin xyz="0.025 0 0"/><mass value="0.02"/><inertia ixx="2e-05" iyy="2e-05" izz="2e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.025 0 0"/><geometry><box size="0.05 0.018 0.022"/></geometry></collision>
  </link>
  <joint name="right_hand_index_1_joint" type="revolute"><parent link="right_hand_index_0_link"/><child link="right_hand_index_1_link"/>
    <origin xyz="0.046 0 0"/><axis xyz="0 0 1"/><limit lower="0" upper="1.74" effort="1.4" velocity="10"/></joint>
  <link name="right_hand_middle_0_link">
    <inertial><origin xyz="0.023 0 0"/><mass value="0.06"/><inertia ixx="5e-05" iyy="5e-05" izz="5e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.023 0 0"/><geometry><box size="0.046 0.024 0.024"/></geometry></collision>
  </link>
  <joint name="right_hand_middle_0_joint" type="revolute"><parent link="right_hand_palm_link"/><child link="right_hand_middle_0_link"/>
    <origin xyz="0.078 0 -0.028"/><axis xyz="0 0 1"/><limit lower="0" upper="1.57" effort="1.4" velocity="10"/></joint>
  <link name="right_hand_middle_1_link">
    <inertial><origin xyz="0.025 0 0"/><mass value="0.02"/><inertia ixx="2e-05" iyy="2e-05" izz="2e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.025 0 0"/><geometry><box size="0.05 0.018 0.022"/></geometry></collision>
  </link>
  <joint name="right_hand_middle_1_joint" type="revolute"><parent link="right_hand_middle_0_link"/><child link="right_hand_middle_1_link"/>
    <origin xyz="0.046 0 0"/><axis xyz="0 0 1"/><limit lower="0" upper="1.74" effort="1.4" velocity="10"/></joint>
</robot>
