"""Trains Stable-Baselines3's SAC on Thread-v0, and scores it before and after.

Run it with .deps/peer/bin/python, and PYTHONPATH and THREAD_LIBRARY set as for interfaces.py.
"""

import torch
from stable_baselines3 import SAC

from threadplan import benchmark
from threadplan.environment import ThreadEnv

STEPS = 20_000

if __name__ == "__main__":
    torch.set_num_threads(1)
    learner = SAC(
        "MlpPolicy",
        ThreadEnv(),
        gamma=0.95,
        learning_rate=1e-3,
        policy_kwargs={"net_arch": [64, 64]},
        seed=0,
    )
    rows = []
    for steps in (0, STEPS):
        learner.learn(steps)
        rows.append(
            benchmark.score_policy(
                lambda seen: learner.predict(seen, deterministic=True)[0],
                "size",
                20,
                name=f"SAC, {steps} steps",
            )
        )
    print(benchmark.table(rows))
