"""Times the work of `thread bench speed` in PyTorch, ONNX Runtime, SciPy and nanoflann.

The command runs this with a folder that holds job.h5, compact.h5 and full.h5. It gets back
results.json: `peak_mb`, and for each row that the job names the `median_ms`, `low_ms` and `high_ms`
of the fastest `form`. A form is timed only if it reproduces the library's results.
"""

import copy
import json
import resource
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import torch
from torch import Tensor

from denoiser import FRAME_SIZE, FRAMES, Batch, Denoiser, Normaliser, Objective, load_model, read
from forms import Form, prepare
from neighbours import time_neighbours
from sampling import Guide, Network, Request, library_noise, sample
from timing import Result, fastest, note, on_gpu, recorded, seconds, summary, time_repeats

STEPS_OF_A_DRAW = 8  # as the library is timed, with one wait for the GPU


def torch_forms(job: h5py.File) -> list[Form]:
    """Peers take bfloat16 wherever the library does."""
    precision = torch.bfloat16 if job.attrs["bf16"] else torch.float32
    ways = ["eager", "compiled"] if job.attrs["compile"] else ["eager"]
    return [Form(way, precision) for way in ways]


def checked_request(job: h5py.File, name: str, candidates: int) -> Request:
    return Request(
        tokens=read(job[name], "tokens"),
        start=read(job[name], "start"),
        goal=read(job, "goal")[0],
        noise=library_noise(0, candidates).float(),
        steps=int(job.attrs["checked_steps"]),
        guide=Guide(read(job, "scans/0"), read(job[name], "keep_off")),
    )


@torch.inference_mode()
def check_samples(
    job: h5py.File, name: str, model: Denoiser, network: Network, normaliser: Normaliser
) -> None:
    """By the root-mean-square difference from the library's samples, relative to their size."""
    wanted = normaliser.frames(read(job[name], "samples"))
    drawn = sample(model, network, normaliser, checked_request(job, name, len(wanted)))
    error = float((drawn - wanted).norm() / wanted.norm())
    note(f"{name}: the samples differ from the library's by {error:.1e}")
    if not error <= (3e-2 if job.attrs["bf16"] else 2e-3):
        sys.exit("a peer and the library do not compute the same samples")


@torch.inference_mode()
def time_step(job: h5py.File, key: str, model: Denoiser, network: Network, form: Form) -> Result:
    """The network's pass alone, with all that can be made beforehand left out."""
    name, _, candidates = key.split("_")
    start = torch.zeros(1, FRAME_SIZE, dtype=form.precision)
    goal = torch.zeros(1, model.goal_projection.in_features, dtype=form.precision)
    tokens = read(job[name], "tokens")[None].to(form.precision)
    memory, rows = model.condition(tokens, start, goal, torch.tensor([9]))
    noisy = library_noise(0, int(candidates)).to(form.precision)
    step = partial(network, noisy, rows[0], memory)
    if not on_gpu():
        return time_repeats(key, step, form)
    return time_repeats(key, recorded(step, STEPS_OF_A_DRAW), form, STEPS_OF_A_DRAW)


@torch.inference_mode()
def time_recipe(job: h5py.File, model: Denoiser, network: Network, held: Normaliser) -> list[float]:
    """The weights are random, so the estimate is held to each scene's real trajectory."""
    keep_off = read(job, "keep_off")
    steps = model.config["diffusion"]["steps"]

    def plan(scan: Tensor, path: Tensor, goal: Tensor) -> Tensor:
        normaliser = replace(held, mean=path[0].diff(dim=0))
        tokens = scan[torch.randint(len(scan), (model.config["network"]["scene_tokens"],))]
        noise = torch.randn(1, FRAMES, FRAME_SIZE)
        shift = path.diff(dim=1) - normaliser.mean
        request = Request(tokens, path[0], goal, noise, steps, Guide(scan, keep_off), shift)
        return sample(model, network, normaliser, request)

    scenes = enumerate(zip(read(job, "backbone"), read(job, "goal"), strict=True))
    return [seconds(partial(plan, read(job, f"scans/{i}"), *scene)) for i, scene in scenes]


def time_training(job: h5py.File, name: str, original: Denoiser, form: Form) -> Result:
    """The batch is ready beforehand, but for its noise."""
    model = copy.deepcopy(original)
    config = model.config["training"]
    picks = torch.randint(len(job["goal"]), (config["batch"],))
    backbones, goals = read(job, "backbone")[picks], read(job, "goal")[picks]
    tokens = read(job[name], "tokens").repeat(len(picks), 1, 1)
    deviation, mean = torch.std_mean(backbones.diff(dim=2), (0, 1))
    normaliser = Normaliser(mean, deviation.clamp(min=1e-3))
    straight = read(job, "straight")[:, 0] > 0
    objective: Any = Objective(model, normaliser, float(job.attrs["spacing"]), straight)
    if form.way == "compiled":
        objective = torch.compile(objective.__call__, dynamic=False)
    weights = list(model.parameters())
    average = [weight.detach().clone() for weight in weights]
    optimiser = torch.optim.AdamW(
        weights, 1e-5, weight_decay=config["weight_decay"], fused=True, capturable=on_gpu()
    )

    def step() -> None:
        timesteps = torch.randint(model.config["diffusion"]["timesteps"], picks.shape)
        noise = torch.randn(len(picks), FRAMES, FRAME_SIZE)
        with torch.autocast(
            noise.device.type, torch.bfloat16, enabled=form.precision == torch.bfloat16
        ):
            loss, _, _ = objective(Batch(backbones, goals, tokens, timesteps, noise))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, config["gradient_clip"], foreach=True)
        optimiser.step()
        with torch.no_grad():
            torch._foreach_lerp_(average, weights, 1 - config["averaging"])

    return time_repeats(f"{name}_training", recorded(step) if on_gpu() else step, form)


def time_model(job: h5py.File, path: Path, rows: list[str]) -> Iterator[tuple[str, Result]]:
    name = path.stem
    original, normaliser = load_model(path)
    steps = [key for key in rows if key.startswith(f"{name}_step")]
    recipe = name == "full" and "recipe" in rows
    forms = torch_forms(job) + ([] if on_gpu() else [Form("onnx", torch.float32)])
    for form in forms if steps or recipe else []:
        torch.compiler.reset()
        model, network = prepare(original, form)
        check_samples(job, name, model, network, normaliser)
        for key in steps:
            yield key, time_step(job, key, model, network, form)
        if recipe and form.way != "onnx":
            if on_gpu():
                model, network = prepare(original, form, replays=True)
                check_samples(job, name, model, network, normaliser)
            result = summary(time_recipe(job, model, network, normaliser), form)
            note(f"recipe, {form}: {result['median_ms']:.0f} ms")
            yield "recipe", result
    for form in torch_forms(job) if f"{name}_training" in rows else []:
        yield f"{name}_training", time_training(job, name, original, form)


def main(folder: Path) -> None:
    trials: dict[str, list[Result]] = {}
    with h5py.File(folder / "job.h5") as job:
        if job.attrs["on_gpu"]:
            torch.set_default_device("cuda")
        torch.set_flush_denormal(True)
        torch.set_num_threads(int(job.attrs["threads"]))
        torch.manual_seed(0)
        rows = job["rows"].asstr()[()].split()
        for name in "compact", "full":
            for key, result in time_model(job, folder / f"{name}.h5", rows):
                trials.setdefault(key, []).append(result)
        results: Result = {key: fastest(found) for key, found in trials.items()}
        results |= {key: time_neighbours(key, job[key]) for key in rows if "neighbours" in key}
    unit = 1 if sys.platform == "darwin" else 1024
    results["peak_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    (folder / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
