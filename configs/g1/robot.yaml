# The right arm of a Unitree G1 with Dex3 hands. The model is the maker's, and is not shipped: docs/g1.md says
# where to get it. The base frame is the pelvis's, with x forward and z up.
name: g1
rigid_model: g1_body29_hand14.urdf
control_period: 0.02

# At home the forearm points forward, beside the table and out of the camera's way.
joints:
  - {name: right_shoulder_pitch_joint, home: 0.2, max_speed: 3, max_acceleration: 6}
  - {name: right_shoulder_roll_joint, home: -0.35, max_speed: 3, max_acceleration: 6}
  - {name: right_shoulder_yaw_joint, home: 0, max_speed: 3, max_acceleration: 6}
  - {name: right_elbow_joint, home: -0.1, max_speed: 3, max_acceleration: 6}
  - {name: right_wrist_roll_joint, home: 0.8, max_speed: 3, max_acceleration: 6}
  - {name: right_wrist_pitch_joint, home: 0.5, max_speed: 3, max_acceleration: 6}
  - {name: right_wrist_yaw_joint, home: 0, max_speed: 3, max_acceleration: 6}

# The left arm hangs. The right hand is open, with its middle finger curled away.
frozen:
  - {name: waist_yaw_joint, at: 0}
  - {name: waist_roll_joint, at: 0}
  - {name: waist_pitch_joint, at: 0}
  - {name: left_shoulder_pitch_joint, at: 0.2}
  - {name: left_shoulder_roll_joint, at: 0.3}
  - {name: left_shoulder_yaw_joint, at: 0}
  - {name: left_elbow_joint, at: 1.4}
  - {name: left_wrist_roll_joint, at: 0}
  - {name: left_wrist_pitch_joint, at: 0}
  - {name: left_wrist_yaw_joint, at: 0}
  - {name: right_hand_thumb_0_joint, at: -0.35}
  - {name: right_hand_thumb_1_joint, at: -0.6}
  - {name: right_hand_thumb_2_joint, at: -0.55}
  - {name: right_hand_index_0_joint, at: 0.15}
  - {name: right_hand_index_1_joint, at: 1.2}
  - {name: right_hand_middle_0_joint, at: 1.5}
  - {name: right_hand_middle_1_joint, at: 1.5}
  - {name: left_hand_thumb_0_joint, at: 0}
  - {name: left_hand_thumb_1_joint, at: 0}
  - {name: left_hand_thumb_2_joint, at: 0}
  - {name: left_hand_index_0_joint, at: 0}
  - {name: left_hand_index_1_joint, at: 0}
  - {name: left_hand_middle_0_joint, at: 0}
  - {name: left_hand_middle_1_joint, at: 0}
  - {name: left_hip_pitch_joint, at: 0}
  - {name: left_hip_roll_joint, at: 0}
  - {name: left_hip_yaw_joint, at: 0}
  - {name: left_knee_joint, at: 0}
  - {name: left_ankle_pitch_joint, at: 0}
  - {name: left_ankle_roll_joint, at: 0}
  - {name: right_hip_pitch_joint, at: 0}
  - {name: right_hip_roll_joint, at: 0}
  - {name: right_hip_yaw_joint, at: 0}
  - {name: right_knee_joint, at: 0}
  - {name: right_ankle_pitch_joint, at: 0}
  - {name: right_ankle_roll_joint, at: 0}

# It lies within the links, whose own shapes are checked too.
centre_line:
  - {link: right_shoulder_pitch_link}
  - {link: right_shoulder_roll_link, radius: 0.005}
  - {link: right_elbow_link, radius: 0.005}
  - {link: right_wrist_pitch_link, radius: 0.005}
  - {link: right_hand_palm_link, at: [0.112, 0.058, 0.028], radius: 0.005}
  - {link: right_hand_palm_link, at: [0.187, 0.085, 0.028], radius: 0.0025}

# The middle of a pinched cable. Its z axis points down the fingertips, and its x axis along the cable.
mount: {link: right_hand_palm_link, at: [0.187, 0.085, 0.028], rpy: [0, 1.5707963, 0.34]}

# Slim fingertips on the thumb and the index finger: open, and then closed.
tools:
  - {from: [0, 0.0115, -0.055], to: [0, 0.0115, 0], radius: 0.0025, mass: 0}
  - {from: [0, -0.0115, -0.055], to: [0, -0.0115, 0], radius: 0.0025, mass: 0}
  - {from: [0, 0.0065, -0.055], to: [0, 0.0065, 0], radius: 0.0025, mass: 0}
  - {from: [0, -0.0065, -0.055], to: [0, -0.0065, 0], radius: 0.0025, mass: 0}

# The shoulder turns against the torso.
may_touch: [[torso_link, right_shoulder_pitch_link]]
