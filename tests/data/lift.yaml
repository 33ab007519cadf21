name: lift
rigid_model: lift.xml
joints:
  - {name: lift, home: 0.1, max_speed: 0.5, max_acceleration: 2}
  - {name: swing, home: 0.2, max_speed: 1, max_acceleration: 4}
  - {name: tilt, home: -0.2, max_speed: 1, max_acceleration: 4}
centre_line:
  - {link: world}
  - {link: carriage, radius: 0.04}
  - {link: bracket, at: [0.03, 0.01, 0], radius: 0.03}
  - {link: plate, radius: 0.02}
mount: {link: plate}
segments:
  - {length: 0.25, radius: 0.012, max_curvature: 8, max_strain: 0.2, max_curvature_rate: 5,
     max_strain_rate: 0.3, density: 0.2, bending_stiffness: 0.1, axial_stiffness: 200,
     damping: 0.05, lag: 0.1}
