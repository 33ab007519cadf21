"""The simulator as a Gymnasium environment. Importing this registers "Thread-v0"."""

import os
from dataclasses import asdict
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ._library import Floats, Name
from .batch import ACTS, Batch
from .benchmark import FIRST_SCORING_SEED
from .simulator import Simulator

TRAINING_SCENES = "size,position,number"
WIDEST_OBSERVATION = 100


def _spaces(batch: Batch) -> tuple[Any, Any]:
    return (
        Box(-WIDEST_OBSERVATION, WIDEST_OBSERVATION, (batch.observations,)),
        Box(-1, 1, (batch.actions,)),
    )


def _summary(simulator: Simulator) -> dict[str, Any]:
    result = simulator.result()
    return asdict(result) | {"is_success": result.clean_success}


class ThreadEnv(gymnasium.Env[Floats, Floats]):
    """An episode is truncated after 256 steps, and terminated only if the simulation diverges."""

    def __init__(self, scene: Name = TRAINING_SCENES, robot: Name | None = None) -> None:
        self._batch = Batch(1, scene, robot, threads=1)
        self._steps = 0
        self.simulator = self._batch.simulators[0]
        self.observation_space, self.action_space = _spaces(self._batch)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """The option `scene_seed` picks a scene. Otherwise none of the benchmark's is drawn."""
        super().reset(seed=seed)
        drawn = int((options or {}).get("scene_seed", self.np_random.integers(FIRST_SCORING_SEED)))
        self._steps = 0
        return self._batch.step(drawn)[0][0], {"scene_seed": drawn}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        observations, rewards, diverged = self._batch.step(ACTS, [action])
        self._steps += 1
        terminated, truncated = bool(diverged[0]), self._steps >= self._batch.most_steps
        info = _summary(self.simulator) if terminated or truncated else {}
        return observations[0], float(rewards[0]), terminated, truncated, info


class ThreadVectorEnv(VectorEnv[Floats, Floats, NDArray[Any]]):
    """Many of those in one call, on all cores. One that has ended resets at the next step."""

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int,
        scene: Name = TRAINING_SCENES,
        robot: Name | None = None,
        threads: int | None = None,
    ) -> None:
        self.num_envs = num_envs
        self._batch = Batch(num_envs, scene, robot, threads or os.cpu_count() or 1)
        self._steps = np.zeros(num_envs, int)
        self._ended = np.zeros(num_envs, bool)
        self.simulators = self._batch.simulators
        self.single_observation_space, self.single_action_space = _spaces(self._batch)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def _seeds(self, resets: NDArray[np.bool_]) -> NDArray[np.int64]:
        seeds = np.full(self.num_envs, ACTS, np.int64)
        seeds[resets] = self.np_random.integers(FIRST_SCORING_SEED, size=int(resets.sum()))
        return seeds

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._steps[:], self._ended[:] = 0, False
        seeds = self._seeds(~self._ended)
        return self._batch.step(seeds)[0], {"scene_seed": seeds, "_scene_seed": ~self._ended}

    def step(
        self, actions: Floats
    ) -> tuple[Floats, Floats, NDArray[Any], NDArray[Any], dict[str, Any]]:
        observations, rewards, terminated = self._batch.step(self._seeds(self._ended), actions)
        self._steps = np.where(self._ended, 0, self._steps + 1)
        truncated = self._steps >= self._batch.most_steps
        self._ended = terminated | truncated
        infos: dict[str, Any] = {}
        for index in np.flatnonzero(self._ended).tolist():
            infos = self._add_info(infos, _summary(self.simulators[index]), index)
        return observations, rewards, terminated, truncated, infos


gymnasium.register(
    "Thread-v0", f"{__name__}:ThreadEnv", vector_entry_point=f"{__name__}:ThreadVectorEnv"
)
