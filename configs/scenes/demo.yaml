# A 50 mm hole for a 38 mm arm, off to one side, and a larger hole that leads elsewhere.
walls:
  - distance: 0.8
    holes:
      - {y: -0.14, z: 0.42, diameter: 0.05}
      - {y: 0.16, z: 0.55, diameter: 0.14}
goal: [0.9, -0.14, 0.42]
