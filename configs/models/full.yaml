# The paper's model, for training on GPUs. docs/training.md explains each key.
name: full
network:
  width: 512
  layers: 6
  heads: 8
  feedforward: 2048
  point_widths: [64, 128, 256]
  scene_tokens: 128
  token_radius: 0
  predicts: noise
  anchored: false
diffusion:
  timesteps: 1000
  first_beta: 0.0001
  last_beta: 0.02
  steps: 700
  spacing: 2
  guidance_strength: 0.05
  guidance_start: 0.5
  collision_weight: 0.0005
training:
  steps: 100000
  batch: 32
  learning_rate: 0.0003
  warm_up: 0.02
  weight_decay: 0.01
  gradient_clip: 1
  averaging: 0.999
  timestep_power: 1
  restart_share: 0.3
  stop_share: 0
  stop_distance: 0
  blind_share: 0
  validation_share: 0.05
losses: {data: 1, curvature: 0.1, temporal: 0.05, rigid: 0.5, tip: 0}
