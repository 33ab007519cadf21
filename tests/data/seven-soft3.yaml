# Seven joints, a tilted mount off the flange's axis, and three unlike segments that cannot stretch.
name: seven-soft3
rigid_model: seven-soft3.urdf
joints:
  - {name: a1, home: -0.1, max_speed: 1.5, max_acceleration: 5}
  - {name: a2, home: -0.5, max_speed: 1.5, max_acceleration: 5}
  - {name: a3, home: 0, max_speed: 1.5, max_acceleration: 5}
  - {name: a4, home: 2.0, range: [-2.5, 2.5], max_speed: 1.5, max_acceleration: 5}
  - {name: a5, home: 0, max_speed: 2, max_acceleration: 8}
  - {name: a6, home: 0.1, max_speed: 2, max_acceleration: 8}
  - {name: a7, home: 0, range: [-3, 3], max_speed: 2, max_acceleration: 8}
centre_line:
  - {link: link0}
  - {link: link2, radius: 0.06}
  - {link: link4, radius: 0.05}
  - {link: link5, radius: 0.045}
  - {link: link6, radius: 0.04}
  - {link: tool, radius: 0.035}
  - {link: tool, at: [0.02, -0.01, 0.03], radius: 0.02}
mount: {link: tool, at: [0.02, -0.01, 0.03], rpy: [0.2, -0.3, 0.5]}
segments:
  - {length: 0.12, radius: 0.015, max_curvature: 12, max_strain: 0, max_curvature_rate: 8,
     max_curvature_acceleration: 40, density: 0.3, bending_stiffness: 0.2, axial_stiffness: 1.0e+5,
     damping: 0.03, lag: 0.05}
  - {length: 0.1, radius: 0.012, max_curvature: 15, max_strain: 0, max_curvature_rate: 10,
     density: 0.2, bending_stiffness: 0.08, axial_stiffness: 1.0e+5, damping: 0.03, lag: 0.05}
  - {length: 0.08, radius: 0.01, max_curvature: 30, max_strain: 0, max_curvature_rate: 20,
     density: 0.15, bending_stiffness: 0.02, axial_stiffness: 1.0e+5, damping: 0, lag: 0}
