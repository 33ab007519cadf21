# A UR5 with no soft arm. Copy this file, and replace the address with your own.
# docs/rig-files.md lists every key. Metres, radians and seconds.
robot: ur5
# There is nothing to calibrate, unless you add a camera.
calibration: ur5-rigid.calibration.h5

arm: {kind: ur, host: YOUR-CONTROLLER}

errors: {sensor: 0.001, registration: 0.001, tracking: 0.001}
