# The model of the method paper: its tokens, at a size for a CPU. docs/training.md explains each key.
name: paper
network:
  width: 128
  layers: 2
  heads: 4
  feedforward: 256
  point_widths: [32, 64, 64]
  scene_tokens: 128
  token_radius: 0
  predicts: trajectory
  anchored: true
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
  steps: 5000
  batch: 32
  learning_rate: 0.002
  warm_up: 0.04
  weight_decay: 0.01
  gradient_clip: 1
  averaging: 0.995
  timestep_power: 0.5
  restart_share: 0.3
  stop_share: 0
  stop_distance: 0
  blind_share: 0
  validation_share: 0.05
losses: {data: 1, curvature: 0.1, temporal: 0.05, rigid: 0.5, tip: 0.3}
