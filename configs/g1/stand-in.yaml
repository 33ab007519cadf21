# robot.yaml on a model of plain shapes, for the emulator. It has no legs and no left fingers.
name: g1-stand-in
extends: robot.yaml
rigid_model: stand-in.urdf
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
