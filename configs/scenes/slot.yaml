# An upright slot in a turned wall, with a post to one side.
walls:
  - distance: 0.8
    yaw: 0.25
    thickness: 0.03
    holes:
      - {y: 0.1, z: 0.38, width: 0.06, height: 0.2}
posts:
  - {x: 0.7, y: -0.15, radius: 0.02}
goal: [0.882, 0.124, 0.38]
