# An emulated G1 at a board. docs/g1.md explains each key. Places are in the frame of the robot's pelvis.
robot: ../stand-in.yaml
emulated: true

# The robot stands with its right hip at a low table, and routes from its front towards its back.
board: {at: [0.11, -0.29, -0.2], yaw: 3.1416}
table: {from: [-0.4, -0.8], to: [0.8, -0.18]}

closed_hand: [-0.35, -0.67, -0.55, 0.22, 1.2, 1.5, 1.5]

# It looks down from a boom beyond the board, which the arm must keep out of. Its pose is in the board's frame.
camera:
  pose: [0.08, 0.15, 0.58, 0.992, 0, 0, 0.1262]
keep_out:
  - {from: [-0.03, -0.8, 0.36], to: [0.09, -0.41, 0.44]}
