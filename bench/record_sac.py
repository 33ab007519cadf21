"""Records tests/data/sb3_update.h5: updates by Stable-Baselines3's SAC, and a Pendulum episode.

Usage: python bench/record_sac.py tests/data/sb3_update.h5
"""

import sys
from typing import Any
from unittest import mock

import gymnasium as gym
import h5py
import numpy as np
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.logger import Logger

OBSERVATIONS, ACTIONS, BATCH, UPDATES = 5, 3, 24, 3
HIDDEN = [12, 10]
# Large enough that a step taken out of order shows.
LEARNING_RATE, POLYAK, DISCOUNT, TEMPERATURE = 0.02, 0.1, 0.9, 0.5
TRUNCATED = 2  # as in tp_ending


class Spaces(gym.Env[Any, Any]):
    """An environment that is never stepped."""

    def __init__(self, observations: int, actions: int) -> None:
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (observations,))
        self.action_space = gym.spaces.Box(-1, 1, (actions,))


def write_weights(file: h5py.File, moment: str, model: Any) -> None:
    """Joins each network's parameters in the order in which THREAD declares them."""
    actor = list(model.actor.latent_pi.parameters())
    actor += [model.actor.mu.weight, model.actor.log_std.weight]
    actor += [model.actor.mu.bias, model.actor.log_std.bias]
    for name, parameters in {
        "actor": actor,
        "critics": model.critic.parameters(),
        "targets": model.critic_target.parameters(),
        "log_temperature": [model.log_ent_coef],
    }.items():
        file[f"{moment}_{name}"] = torch.nn.utils.parameters_to_vector(parameters).detach().numpy()


def fill_buffer(file: h5py.File, model: Any, random: np.random.Generator) -> None:
    columns = {
        "observation": random.normal(size=(BATCH, OBSERVATIONS)),
        "reached": random.normal(size=(BATCH, OBSERVATIONS)),
        "action": random.uniform(-1, 1, (BATCH, ACTIONS)),
        "reward": random.normal(size=BATCH),
        "ending": np.arange(BATCH) % 3,
    }
    for name, values in columns.items():
        file[name] = values.astype(np.float32)
    for *transition, ending in zip(*(file[name][:] for name in columns), strict=True):
        model.replay_buffer.add(
            *transition, ending > 0, [{"TimeLimit.truncated": ending == TRUNCATED}]
        )


def record_updates(file: h5py.File) -> None:
    model: Any = SAC(
        "MlpPolicy",
        Spaces(OBSERVATIONS, ACTIONS),
        learning_rate=LEARNING_RATE,
        tau=POLYAK,
        gamma=DISCOUNT,
        ent_coef=f"auto_{TEMPERATURE}",
        policy_kwargs={"net_arch": HIDDEN},
        seed=0,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    with torch.no_grad():
        model.actor.log_std.bias[:2] += torch.tensor([-1.0, 2.0])  # the second meets the clamp
    random = np.random.default_rng(0)
    fill_buffer(file, model, random)
    write_weights(file, "first", model)
    file["picks"] = picks = random.integers(BATCH, size=(UPDATES, BATCH))
    # Small where the deviation is large: a float's tanh that rounds to 1 differs among libraries.
    scale = np.array([1, 0.1, 1])
    file["noise"] = noise = (scale * random.normal(size=(UPDATES, 2, BATCH, ACTIONS))).astype("f4")
    losses = []
    for update in range(UPDATES):
        batch = model.replay_buffer._get_samples(picks[update])
        draws = torch.from_numpy(noise[update])
        with (
            mock.patch.object(model.replay_buffer, "sample", return_value=batch),
            mock.patch("torch.distributions.normal._standard_normal", side_effect=list(draws)),
        ):
            model.train(gradient_steps=1, batch_size=BATCH)
        losses.append([model.logger.name_to_value[f"train/{n}_loss"] for n in ("critic", "actor")])
        if update == 0:
            write_weights(file, "once", model)
    write_weights(file, "last", model)
    file["losses"] = np.array(losses)


def record_pendulum(file: h5py.File) -> None:
    """Pumps the swing, so that it passes the top and meets the speed limit."""
    environment: Any = gym.make("Pendulum-v1")
    environment.reset(seed=0)
    rows = [[*environment.unwrapped.state, 0, 0]]
    random = np.random.default_rng(0)
    ended = False
    while not ended:
        action = np.float32(np.sign(rows[-1][1]) * random.uniform(0, 1.5))
        _, reward, _, ended, _ = environment.step(np.array([2 * action]))
        rows.append([*environment.unwrapped.state, action, reward])
    file["pendulum"] = np.array(rows)


if __name__ == "__main__":
    with h5py.File(sys.argv[1], "w") as output:
        record_updates(output)
        record_pendulum(output)
