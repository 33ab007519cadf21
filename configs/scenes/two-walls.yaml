# Two walls whose holes do not line up, from a start with the soft arm bent.
walls:
  - distance: 0.8
    holes:
      - {y: -0.05, z: 0.35, diameter: 0.1}
  - distance: 0.92
    holes:
      - {y: -0.03, z: 0.37, diameter: 0.09}
goal: [0.99, -0.02, 0.38]
start:
  joints: [-0.3, -2.0, 2.0, 0.1, 1.1, 0]
  soft: [[2, -1, 0], [-2, 1, 0]]
