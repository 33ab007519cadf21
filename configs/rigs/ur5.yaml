# A UR5 with two soft segments. Copy this file, and replace each address and frame with your own.
# docs/rig-files.md lists every key. Metres, radians, seconds and kPa.
robot: ur5-soft2
calibration: ur5.calibration.h5

# `thread doctor` saves the arm's factory calibration beside this file, where it is then found.
arm: {kind: ur, host: YOUR-CONTROLLER}
regulators:
  kind: modbus-tcp
  host: YOUR-REGULATORS
  unit: 1
  first_register: 0
  full_value: 10000
  full_pressure: 500
tip_sensor: {kind: liberty, device: /dev/serial/by-id/YOUR-TRACKER}

# Measured with a ruler. `thread calibrate` refines them.
frames:
  source: {at: [0.1, -0.4, 0.3], rpy: [0, 0, 0.6]}
  sensor: {at: [0.01, 0, -0.005], rpy: [0, 0, 0]}

errors: {sensor: 0.001, registration: 0.001, tracking: 0.001}
limits: {pressure: 200, tip_error: 0.03}
