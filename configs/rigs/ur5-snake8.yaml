# A UR5 with a tendon-driven snake and a fibre along it. Copy this file, and replace each address
# and frame with your own. docs/rig-files.md lists every key. Metres, radians and seconds.
robot: ur5-snake8
calibration: ur5-snake8.calibration.h5

arm: {kind: ur, host: YOUR-CONTROLLER}
tendons:
  kind: modbus-tcp
  host: YOUR-TENDON-CONTROLLER
  unit: 1
  first_register: 0
  full_curvature: 20
# From the mount to the tip, 20 mm apart.
shape_sensor: {kind: points, count: 41, host: YOUR-INTERROGATOR, port: 5001}

# The fibre's own frame on the mount. `thread calibrate` refines it.
frames:
  shape: {at: [0, 0, 0], rpy: [0, 0, 0]}

errors: {sensor: 0.001, registration: 0.001, tracking: 0.001}
