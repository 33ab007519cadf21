# A seven-joint arm with a tendon-driven tip, whose segments do not stretch. Metres, radians and seconds.
name: seven-tendon2
rigid_model: seven-tendon2.xml

joints:
  - {name: joint1, home: 0, max_speed: 1, max_acceleration: 4}
  - {name: joint2, home: -0.245, max_speed: 1, max_acceleration: 4}
  - {name: joint3, home: 0, max_speed: 1, max_acceleration: 4}
  - {name: joint4, home: -2.39, max_speed: 1, max_acceleration: 4}
  - {name: joint5, home: 0, max_speed: 1, max_acceleration: 4}
  - {name: joint6, home: -0.575, max_speed: 1, max_acceleration: 4}
  - {name: joint7, home: 0, max_speed: 1, max_acceleration: 4}

centre_line:
  - {link: base}
  - {link: link2, radius: 0.06}
  - {link: link4, radius: 0.045}
  - {link: link6, radius: 0.04}
  - {link: flange, radius: 0.035}

mount: {link: flange}

# The tendons' motors sit beside the flange.
tools:
  - {link: flange, from: [-0.06, 0, -0.04], to: [0.06, 0, -0.04], radius: 0.035}

segments:
  - &segment
    length: 0.12
    radius: 0.015
    max_curvature: 14
    max_strain: 0
    max_curvature_rate: 15
    command_curvature: 18
    density: 0.25
    bending_stiffness: 0.15
    axial_stiffness: 1.0e+5
    damping: 0.03
    lag: 0.04
  - *segment
