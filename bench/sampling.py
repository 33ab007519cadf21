"""The paper's guided DDIM in PyTorch, with a SciPy k-d tree for the guidance."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from denoiser import FRAME_SIZE, FRAMES, Denoiser, Memory, Normaliser

Network = Callable[[Tensor, Tensor, Memory], Tensor]


def library_noise(seed: int, trajectories: int) -> Tensor:
    """What the library's `draw_noise` gives for a seed, in doubles."""
    gamma = np.uint64(0x9E3779B97F4A7C15)

    def mix(bits: np.ndarray) -> np.ndarray:
        bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
        return bits ^ (bits >> 31)

    chunks = np.arange(trajectories * FRAME_SIZE, dtype=np.uint64)[:, None]
    streams = mix((mix(np.array([seed], np.uint64) + gamma) ^ chunks) + gamma)
    bits = mix(streams + gamma * np.arange(1, 17, dtype=np.uint64))
    radius = np.sqrt(-2 * np.log(((bits >> 40) + 1) / 2**24))
    angle = 2 * np.pi * ((bits & 0xFFFFFF) / 2**24 - 0.5)
    noise = np.hstack([radius * np.cos(angle), radius * np.sin(angle)])
    return torch.tensor(noise).view(trajectories, FRAMES, FRAME_SIZE)


def nearest_by_cdist(cloud: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Distances and indices, with at most 4 GB of pairs at a time."""
    parts = [torch.cdist(part, cloud).min(1) for part in points.split(2**30 // len(cloud))]
    return torch.cat([part.values for part in parts]), torch.cat([part.indices for part in parts])


class Guide:
    def __init__(self, cloud: Tensor, keep_off: Tensor) -> None:
        self.cloud, self.keep_off = cloud, keep_off[1:]
        if cloud.is_cpu:
            # These settings build the tree about three times as fast as the defaults.
            self.tree = KDTree(cloud.numpy(), leafsize=32, balanced_tree=False, compact_nodes=False)

    def slopes(self, points: Tensor) -> Tensor:
        if not points.is_cpu:
            _, nearest = nearest_by_cdist(self.cloud, points.flatten(0, -2))
            toward = self.cloud[nearest].view_as(points) - points
            gaps = toward.norm(dim=-1, keepdim=True)
            return torch.where(gaps < self.keep_off[:, None], toward / gaps, 0)
        at, keep_off = points.numpy(), self.keep_off.numpy()
        distances, nearest = self.tree.query(at, distance_upper_bound=keep_off.max())
        inside = distances < keep_off
        slopes = np.zeros_like(at)
        slopes[inside] = (self.tree.data[nearest[inside]] - at[inside]) / distances[inside, None]
        return torch.from_numpy(slopes)

    def gradient(self, base: Tensor, deltas: Tensor) -> Tensor:
        """Of the summed penetration, with respect to the deltas."""
        return self.slopes(base + deltas.cumsum(-2)).flip(-2).cumsum(-2).flip(-2)


@dataclass
class Request:
    tokens: Tensor  # [tokens, 3]
    start: Tensor  # [64, 3]
    goal: Tensor
    noise: Tensor  # [candidates, 32, 189]
    steps: int
    guide: Guide | None = None
    # [32, 63, 3], added to the deltas that the guidance sees. It lets random weights ask what a
    # real trajectory would.
    shift: Tensor | float = 0.0


def distinct_timesteps(model: Denoiser, steps: int) -> dict[int, float]:
    """Each timestep that the network is called at, and its step of guidance in metres."""
    config = model.config["diffusion"]
    strength = config["guidance_strength"] * config["collision_weight"]
    begin = config["guidance_start"]
    guidance = {}
    for step in range(1, steps + 1):
        left = ((steps + 1 - step) / steps) ** config["spacing"]
        ramp = max(0, (step / steps - begin) / (1 - begin))
        guidance[int((config["timesteps"] - 1) * left)] = strength * ramp
    return guidance


def sample(model: Denoiser, network: Network, normaliser: Normaliser, request: Request) -> Tensor:
    """Normalised frames. `network` is the model's forward pass, in whatever form is fastest."""
    guidance = distinct_timesteps(model, request.steps)
    timesteps = torch.tensor(list(guidance))
    alpha_bars = [*model.alpha_bars()[timesteps].tolist(), 1.0]
    start = normaliser.frames(request.start[None])
    goal = normaliser.goal_features(request.start[None], request.goal[None], model.anchored)
    precision = model.frame_positions.dtype
    tokens = request.tokens[None].to(precision)
    memory, rows = model.condition(tokens, start.to(precision), goal.to(precision), timesteps)

    x = request.noise
    for i, push in enumerate(guidance.values()):
        now, then = alpha_bars[i : i + 2]
        output = network(x.to(precision), rows[i], memory).to(x.dtype)
        clean = model.estimate(output, x, start, now)
        noise = (
            output if model.predicts_noise else (x - math.sqrt(now) * clean) / math.sqrt(1 - now)
        )
        if request.guide and push > 0:
            deltas = normaliser.deltas(clean) + request.shift
            gradient = request.guide.gradient(request.start[0], deltas)
            clean = clean - push * (gradient / normaliser.deviation).flatten(-2)
        clean[:, 0] = start
        x = math.sqrt(then) * clean + math.sqrt(1 - then) * noise
    return x
