# A UR5 with two soft segments, a depth camera at its tip, and two that watch its cell. Copy this
# file, and replace each address and frame with your own. docs/rig-cameras.md lists the cameras'
# keys, and docs/rig-files.md the rest. Metres, radians, seconds and kPa.
robot: ur5-soft2
calibration: ur5-depth.calibration.h5

arm: {kind: ur, host: YOUR-CONTROLLER}
regulators:
  kind: modbus-tcp
  host: YOUR-REGULATORS
  unit: 1
  first_register: 0
  full_value: 10000
  full_pressure: 500
tip_sensor: {kind: liberty, device: /dev/serial/by-id/YOUR-TRACKER}

# Measured with a ruler. `thread calibrate` refines these, and the cameras' poses too.
frames:
  source: {at: [0.1, -0.4, 0.3], rpy: [0, 0, 0.6]}
  sensor: {at: [0.01, 0, -0.005], rpy: [0, 0, 0]}
depth_cameras:
  - {kind: realsense, serial: YOUR-FIRST, mount: tip, at: [0, 0, 0], rpy: [0, 0, 0], near: 0.07}
  - {kind: realsense, serial: YOUR-SECOND, mount: base, at: [0.15, 0.85, 0.9], rpy: [-2.1, 0, 3.5], near: 0.2}
  - {kind: realsense, serial: YOUR-THIRD, mount: base, at: [0.15, -0.85, 0.9], rpy: [-2.1, 0, -0.35], near: 0.2}

errors: {sensor: 0.001, registration: 0.001, tracking: 0.001}
limits: {pressure: 200, tip_error: 0.03}
