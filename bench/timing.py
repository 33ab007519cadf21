"""How the peers are timed."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

Result = dict[str, Any]


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def on_gpu() -> bool:
    return torch.get_default_device().type == "cuda"


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    if on_gpu():
        torch.cuda.synchronize()
    return time.perf_counter() - began


def recorded(work: Callable[[], object], times: int = 1) -> Callable[[], object]:
    """So many runs of the work as one CUDA graph, which leaves Python out of them."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        for _ in range(times):
            work()
    return graph.replay


def summary(times: list[float], form: object) -> Result:
    median, low, high = 1e3 * np.quantile(times, [0.5, 0.1, 0.9])
    return {"median_ms": median, "low_ms": low, "high_ms": high, "form": str(form)}


def time_repeats(name: str, work: Callable[[], object], form: object, parts: int = 1) -> Result:
    """Of each of the work's parts. After a run to warm up: three, and more for up to a second."""
    seconds(work)
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1:
        times.append(seconds(work))
    result = summary([whole / parts for whole in times], form)
    note(f"{name}, {form}: {result['median_ms']:.3f} ms")
    return result


def fastest(results: list[Result]) -> Result:
    """It lists the others in `forms`."""
    forms = {result["form"]: result["median_ms"] for result in results}
    return min(results, key=lambda result: result["median_ms"]) | {"forms": forms}
