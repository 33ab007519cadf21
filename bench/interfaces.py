"""Times the same plans through C and through Python, turn about, and the environments' steps.

PYTHONPATH=python THREAD_LIBRARY=build/libthreadplan.so .deps/venv/bin/python bench/interfaces.py
"""

import ctypes
import time

import numpy as np

import threadplan as tp
from threadplan import _library as c
from threadplan.environment import ThreadEnv, ThreadVectorEnv


def plans() -> None:
    simulator, planner = tp.Simulator(), tp.Planner()
    direct, through_python = [], []
    for seed in range(200):
        task = simulator.reset("position", seed)
        planner.set_cloud(task.cloud)
        request = c.Request(c.vec3(task.goal, "goal"), start=task.start.ctypes.data)
        motion = c.Motion()
        # The bare call, whose arguments are ready, stands for C.
        arguments = (planner._handle, *map(ctypes.byref, (request, motion, c.Error())))
        planner.plan(task.goal, start=task.start)
        for turn in (seed % 2, 1 - seed % 2):
            began = time.perf_counter()
            if turn:
                planner.plan(task.goal, start=task.start)
                through_python.append(time.perf_counter() - began)
            else:
                assert c.library.tp_plan_motion(*arguments) == 0
                direct.append(time.perf_counter() - began)
        c.library.tp_motion_free(ctypes.byref(motion))
    extra = 100 * (np.median(np.divide(through_python, direct)) - 1)
    print(f"a plan: {1000 * np.median(direct):.2f} ms in C, and {extra:.1f}% more in Python")


def steps() -> None:
    for env, count in ((ThreadEnv(), 1), (ThreadVectorEnv(16), 16)):
        env.reset(seed=0)
        actions = [0.1 * env.action_space.sample() for _ in range(256)]
        began = time.perf_counter()
        for action in actions:
            env.step(action)
        print(f"{count} environments: {256 * count / (time.perf_counter() - began):.0f} steps/s")


if __name__ == "__main__":
    plans()
    steps()
