# A square duct behind a wall, with a rod across its mouth. The tip ends pointing upwards.
walls:
  - distance: 0.75
    holes:
      - {y: 0, z: 0.35, width: 0.12, height: 0.12}
boxes:
  - {at: [0.83, 0.065, 0.35], size: [0.12, 0.01, 0.14]}
  - {at: [0.83, -0.065, 0.35], size: [0.12, 0.01, 0.14]}
  - {at: [0.83, 0, 0.415], size: [0.12, 0.12, 0.01]}
  - {at: [0.83, 0, 0.285], size: [0.12, 0.12, 0.01]}
cylinders:
  - {at: [0.73, 0, 0.38], rpy: [1.5708, 0, 0], radius: 0.008, length: 0.3}
goal: [0.95, 0, 0.38]
direction: [1, 0, 0.8]
