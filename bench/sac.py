"""Times the SAC of Stable-Baselines3 and of SBX on the CPU, and solves Pendulum with the first.

`thread bench sac` runs this with a folder that holds job.h5. It gets back results.json: in
`updates`, for each width, each library's best `rate` and the `form` that gave it; and in
`pendulum_steps`, for each seed, the steps until the task was solved, or null.
"""

import json
import os
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gymnasium as gym
import h5py
import numpy as np
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.logger import Logger

from record_sac import Spaces

BATCH = 256
Job = dict[str, Any]


def filled_model(library: Any, job: Job, width: int, **policy: Any) -> Any:
    model = library(
        "MlpPolicy",
        Spaces(job["observations"], job["actions"]),
        buffer_size=job["stored"],
        policy_kwargs={"net_arch": [width, width], **policy},
        seed=0,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    buffer, random = model.replay_buffer, np.random.default_rng(0)
    for column in buffer.observations, buffer.next_observations, buffer.actions, buffer.rewards:
        column[:] = random.uniform(-1, 1, column.shape)
    buffer.full = True
    return model


def rate(model: Any, burst: int, seconds: float, form: str) -> tuple[float, str]:
    """Updates a second, by the median burst. The first two, which may compile, are not timed."""
    for _ in range(2):
        model.train(gradient_steps=burst, batch_size=BATCH)
    times: list[float] = []
    while sum(times) < seconds:
        began = time.perf_counter()
        model.train(gradient_steps=burst, batch_size=BATCH)
        times.append(time.perf_counter() - began)
    found = burst / float(np.median(times))
    print(f"{type(model).__module__.split('.')[0]}, {form}: {found:.0f} a second", file=sys.stderr)
    return found, form


def sb3_rates(job: Job, width: int) -> list[tuple[float, str]]:
    rates = []
    for threads in sorted({1, job["threads"]}):
        torch.set_num_threads(threads)
        for fused in False, True:
            model = filled_model(SAC, job, width, optimizer_kwargs={"fused": fused})
            form = f"{threads} thread{'s' * (threads > 1)}, {'fused' if fused else 'plain'} Adam"
            rates.append(rate(model, 8, job["seconds"], form))
    return rates


def sbx_rates(job: Job, width: int) -> list[tuple[float, str]]:
    import sbx  # JAX sizes its pool of threads as it starts

    model = filled_model(sbx.SAC, job, width)
    return [rate(model, burst, job["seconds"], f"{burst} a call") for burst in (1, 64)]


def time_updates(job: Job, widths: list[int]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in widths]
    for name, package, rates in (
        ("Stable-Baselines3", "stable-baselines3", sb3_rates),
        ("SBX", "sbx-rl", sbx_rates),
    ):
        for row, width in zip(rows, widths, strict=True):
            best, form = max(rates(job, width))
            row[f"{name} {version(package)}"] = {"rate": best, "form": form}
    return rows


def pendulum_score(model: Any) -> float:
    """The mean return from the starts of tp_pendulum_score."""
    starts = [(np.pi * ((2 * i + 1) / 16 - 1), speed) for speed in (-1, 0, 1) for i in range(16)]
    pendulums: list[Any] = [gym.make("Pendulum-v1").unwrapped for _ in starts]
    for pendulum, start in zip(pendulums, starts, strict=True):
        pendulum.state = np.array(start)
    observations = [pendulum._get_obs() for pendulum in pendulums]
    total = 0.0
    for _ in range(200):
        torques, _ = model.predict(np.array(observations), deterministic=True)
        for i, pendulum in enumerate(pendulums):
            observations[i], reward, *_ = pendulum.step(torques[i])
            total += reward
    return total / len(starts)


def solve_pendulum(job: Job, seed: int) -> int | None:
    torch.set_num_threads(job["threads"])
    model = SAC(
        "MlpPolicy",
        "Pendulum-v1",
        learning_rate=job["learning_rate"],
        policy_kwargs={"net_arch": [job["width"]] * 2},
        seed=seed,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    while model.num_timesteps < job["most_steps"]:
        model.learn(job["period"], reset_num_timesteps=False)
        if pendulum_score(model) >= job["solved"]:
            print(f"stable_baselines3, seed {seed}: {model.num_timesteps} steps", file=sys.stderr)
            return model.num_timesteps
    return None


def main(folder: Path) -> None:
    with h5py.File(folder / "job.h5") as file:
        job = {name: np.asarray(value).item() for name, value in file.attrs.items()}
        widths = [int(width) for width in file["widths"]]
    os.environ["JAX_PLATFORMS"] = "cpu"
    os.environ["NPROC"] = str(job["threads"])  # XLA takes this for the number of cores
    torch.distributions.Distribution.set_default_validate_args(False)
    seeds = range(job["first_seed"], job["first_seed"] + job["seeds"])
    results = {
        "updates": time_updates(job, widths) if job["seconds"] > 0 else [],
        "pendulum_steps": [solve_pendulum(job, seed) for seed in seeds],
    }
    (folder / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
