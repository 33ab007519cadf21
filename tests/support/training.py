"""Small training runs."""

import re

import h5py
import numpy as np

TINY = {"width": 16, "layers": 1, "heads": 2, "feedforward": 16, "scene_tokens": 4, "batch": 2}
TRAIN = ("train", "planner", "--demos", "demos.h5", "--threads", 1)


def write_demos(path, count):
    random = np.random.default_rng(0)
    ends = random.normal([1.6, 0, 0.6], 0.03, (count, 2, 3))
    tips = np.linspace(ends[:, 0], ends[:, 1], 32, axis=1)
    with h5py.File(path, "w") as file:
        file.attrs.update(format="thread.demos", version=1)
        file["backbone"] = np.linspace(np.zeros_like(tips), tips, 64, axis=2)
        file["goal"] = ends[:, 1]
        file["cloud"] = ends[:, 1:] + random.normal(0, 0.1, (count, 30, 3))


def write_inputs(folder, root):
    write_demos(folder / "demos.h5", 12)
    text = (root / "configs" / "models" / "compact.yaml").read_text()
    for key, value in TINY.items():
        text = re.sub(rf" {key}: \d+", f" {key}: {value}", text)
    (folder / "tiny.yaml").write_text(text)


def small_sac(kind, steps, output="policy.h5"):
    sizes = ("--arms", 3, "--scenes", 8, "--hidden", 16, "--batch", 16, "--warm-up", 30)
    return ("train", kind, *sizes, "--updates", 1, "--steps", steps, "--threads", 1, "-o", output)


def tiny(steps, output="model.h5"):
    return (*TRAIN, "--config", "tiny.yaml", "--steps", steps, "-o", output)


def weights(path):
    with h5py.File(path) as file:
        return np.concatenate([values[()].ravel() for values in file["weights"].values()])
