# The default model for long arms. docs/training.md explains each key.
name: deep
network:
  width: 128
  layers: 3
  heads: 4
  feedforward: 256
  point_widths: [128, 128, 128]
  scene_tokens: 80
  token_radius: 0
  grid_cell: 0.032
  local_tokens: 16
  predicts: trajectory
  anchored: true
  faces_goal: true
diffusion:
  timesteps: 1000
  first_beta: 0.0001
  last_beta: 0.02
  steps: 3
  spacing: 0.5
  guidance_strength: 0
  guidance_start: 0.5
  collision_weight: 0.0005
training:
  steps: 11000
  batch: 32
  learning_rate: 0.0015
  warm_up: 0.02
  weight_decay: 0.05
  gradient_clip: 1
  averaging: 0.999
  timestep_power: 0.5
  restart_share: 0.05
  stop_share: 0.25
  stop_distance: 0.25
  blind_share: 0
  validation_share: 0.02
losses: {data: 1, curvature: 0, temporal: 0, rigid: 0, tip: 0.1, tip_track: 4}
