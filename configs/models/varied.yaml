# The default model, for the family `varied`. docs/training.md explains each key.
name: varied
network:
  width: 128
  layers: 3
  heads: 4
  feedforward: 256
  point_widths: [32, 64, 64]
  # With the start and the goal these make 64 keys.
  scene_tokens: 62
  token_radius: 0.45
  predicts: trajectory
  anchored: true
  sees_openings: true
  faces_goal: true
diffusion:
  timesteps: 1000
  first_beta: 0.0001
  last_beta: 0.02
  steps: 2
  spacing: 0.5
  guidance_strength: 0.05
  guidance_start: 0.5
  collision_weight: 0.0005
training:
  steps: 50000
  batch: 32
  learning_rate: 0.0015
  warm_up: 0.01
  weight_decay: 0.05
  gradient_clip: 1
  averaging: 0.999
  timestep_power: 0.5
  restart_share: 0.25
  stop_share: 0.1
  stop_distance: 0.12
  blind_share: 0.01
  validation_share: 0.02
losses: {data: 1, curvature: 0.1, temporal: 0.05, rigid: 0.5, tip: 0.3}
