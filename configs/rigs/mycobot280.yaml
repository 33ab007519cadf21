# The paper's hardware. Copy this file, and replace each address and frame with your own.
# docs/rig-files.md lists every key. Metres, radians, seconds and kPa.
robot: mycobot280-soft1
calibration: mycobot280.calibration.h5

arm: {kind: mycobot, device: /dev/serial/by-id/YOUR-ARM}
regulators:
  kind: modbus-rtu
  device: /dev/serial/by-id/YOUR-REGULATORS
  baud: 115200
  unit: 1
  first_register: 0
  full_value: 10000
  full_pressure: 500
tip_sensor: {kind: patriot, device: /dev/serial/by-id/YOUR-TRACKER}
camera: {kind: v4l2, device: /dev/v4l/by-id/YOUR-CAMERA, width: 640, height: 480, focal: 320}

# Measured with a ruler. `thread calibrate` refines them.
frames:
  source: {at: [0, -0.25, 0.05], rpy: [0, 0, 0.8]}
  sensor: {at: [0.008, 0, -0.005], rpy: [0, 0, 0]}
  camera: {at: [0, 0, 0], rpy: [0, 0, 0]}

errors: {sensor: 0.001, registration: 0.001, tracking: 0.0005}
limits: {pressure: 200}
