"""Times the denoisers, their training and the paper's recipe in PyTorch, on the CPU.

`thread bench speed` runs this with a folder that holds job.h5, compact.h5 and full.h5. It gets back
results.json: the `version` of PyTorch, and for each piece of work the `median_ms`, `low_ms` and
`high_ms` of the fastest `form`. A form is timed only if it reproduces the library's samples.
"""

import copy
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
from torch import Tensor

from denoiser import FRAME_SIZE, FRAMES, Batch, Denoiser, Normaliser, Objective, load_model, read
from sampling import Guide, Network, Request, library_noise, sample

# The largest root-mean-square difference from the library's samples, relative to their size.
TOLERANCES = {torch.float32: 2e-3, torch.bfloat16: 3e-2}

Result = dict[str, Any]


@dataclass
class Form:
    precision: torch.dtype
    compiled: bool

    def __str__(self) -> str:
        precision = str(self.precision).removeprefix("torch.")
        return f"{'compiled' if self.compiled else 'eager'} {precision}"


def note(text: str) -> None:
    print(f"PyTorch: {text}", file=sys.stderr, flush=True)


def available_forms(job: h5py.File) -> list[Form]:
    precisions = [torch.float32]
    if torch.ops.mkldnn._is_mkldnn_bf16_supported():
        precisions.append(torch.bfloat16)
    ways = [False, True] if job.attrs["compile"] else [False]
    return [Form(precision, compiled) for precision in precisions for compiled in ways]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def summary(times: list[float], form: object) -> Result:
    median, low, high = 1e3 * np.quantile(times, [0.5, 0.1, 0.9])
    return {"median_ms": median, "low_ms": low, "high_ms": high, "form": str(form)}


def time_repeats(name: str, work: Callable[[], object], form: Form) -> Result:
    """After two runs to warm up: at least three runs, and more for up to a second."""
    work()
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1:
        times.append(seconds(work))
    result = summary(times, form)
    note(f"{name}, {form}: {result['median_ms']:.2f} ms")
    return result


def fastest(results: list[Result]) -> Result:
    return min(results, key=lambda result: result["median_ms"])


def prepare(model: Denoiser, form: Form) -> tuple[Denoiser, Network]:
    model = copy.deepcopy(model).to(form.precision).eval().requires_grad_(False)
    if not form.compiled:
        return model, model
    # Freezing packs the weights, and the C++ wrapper takes Python out of the pass.
    options = {"freezing": True, "cpp_wrapper": True}
    return model, torch.compile(model, dynamic=False, fullgraph=True, options=options)


def checked_request(job: h5py.File, name: str) -> Request:
    return Request(
        tokens=read(job[name], "tokens"),
        start=read(job[name], "start"),
        goal=read(job, "goal")[0],
        noise=library_noise(0, len(job[name]["samples"])).float(),
        steps=int(job.attrs["checked_steps"]),
        guide=Guide(read(job, "scans/0"), read(job[name], "keep_off")),
    )


def time_step(name: str, model: Denoiser, network: Network, request: Request, form: Form) -> Result:
    """The network's pass alone, with all that can be made beforehand left out."""
    precision = form.precision
    start = torch.zeros(1, FRAME_SIZE, dtype=precision)
    goal = torch.zeros(1, model.goal_projection.in_features, dtype=precision)
    memory, rows = model.condition(
        request.tokens[None].to(precision), start, goal, torch.tensor([9])
    )
    noisy = request.noise.to(precision)
    return time_repeats(f"{name} step", lambda: network(noisy, rows[0], memory), form)


def best_sampler(
    job: h5py.File, name: str, original: Denoiser, normaliser: Normaliser
) -> tuple[Result, Denoiser, Network]:
    request = checked_request(job, name)
    wanted = normaliser.frames(read(job[name], "samples"))
    entries = []
    for form in available_forms(job):
        model, network = prepare(original, form)
        with torch.inference_mode():
            drawn = sample(model, network, normaliser, request)
            error = float((drawn - wanted).norm() / wanted.norm())
            note(f"{name}, {form}: samples differ from the library's by {error:.1e}")
            if error <= TOLERANCES[form.precision]:
                result = time_step(name, model, network, request, form) | {"error": error}
                entries.append((result, model, network))
            elif form.precision == torch.float32:
                sys.exit("PyTorch and the library do not compute the same samples")
    return min(entries, key=lambda entry: entry[0]["median_ms"])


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
    if form.compiled:
        objective = torch.compile(objective.__call__, dynamic=False)
    weights = list(model.parameters())
    average = [weight.detach().clone() for weight in weights]
    optimiser = torch.optim.AdamW(weights, 1e-5, weight_decay=config["weight_decay"], fused=True)

    def step() -> None:
        timesteps = torch.randint(model.config["diffusion"]["timesteps"], picks.shape)
        noise = torch.randn(len(picks), FRAMES, FRAME_SIZE)
        with torch.autocast("cpu", enabled=form.precision == torch.bfloat16):
            loss, _, _ = objective(Batch(backbones, goals, tokens, timesteps, noise))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, config["gradient_clip"], foreach=True)
        optimiser.step()
        with torch.no_grad():
            torch._foreach_lerp_(average, weights, 1 - config["averaging"])

    return time_repeats(f"{name} training", step, form)


def main(folder: Path) -> None:
    results: Result = {"version": torch.__version__}
    with h5py.File(folder / "job.h5") as job:
        torch.set_flush_denormal(True)
        torch.set_num_threads(int(job.attrs["threads"]))
        torch.manual_seed(0)
        for name in ("compact", "full"):
            original, normaliser = load_model(folder / f"{name}.h5")
            step, model, network = best_sampler(job, name, original, normaliser)
            results[f"{name}_step"] = step
            if name == "full":
                note(f"the paper's recipe, {step['form']}")
                times = time_recipe(job, model, network, normaliser)
                results["recipe"] = summary(times, step["form"])
            trials = [time_training(job, name, original, form) for form in available_forms(job)]
            results[f"{name}_training"] = fastest(trials)
    (folder / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
