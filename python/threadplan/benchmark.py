"""Scoring your own planner or policy on the benchmark's scenes, beside the shipped methods."""

from collections.abc import Callable, Iterable
from ctypes import c_double
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from ._library import Floats, Name, library
from .batch import ACTS, Batch
from .errors import UnsafeError
from .planner import Planner
from .plugin import Request, WholePlanner
from .simulator import Result, Simulator

FIRST_SCORING_SEED = 1_000_000


@dataclass(frozen=True)
class Row:
    """One method's episodes in one family of scenes."""

    name: str
    family: str
    results: tuple[Result, ...] = field(repr=False)

    def rate(self, of: str = "clean_success") -> tuple[float, float, float]:
        """The share of the episodes with that attribute of a Result, and its 95% interval."""
        hits, interval = sum(getattr(result, of) for result in self.results), (c_double * 2)()
        library.tp_share_interval(hits, len(self.results), interval)
        return hits / len(self.results), interval[0], interval[1]

    @property
    def tip_distance(self) -> float:
        """The mean distance from the last tip to the goal."""
        return sum(result.tip_distance for result in self.results) / len(self.results)


def _row(name: str, family: str, episodes: int, first: int, run: Callable[[int], Result]) -> Row:
    if episodes < 1:
        raise ValueError("a row needs at least one episode")
    return Row(name, family, tuple(run(first + i) for i in range(episodes)))


def score_method(
    method: str | Planner,
    family: str,
    episodes: int = 300,
    *,
    name: str | None = None,
    robot: Name | None = None,
    first_seed: int = FIRST_SCORING_SEED,
) -> Row:
    """A shipped method, as `thread bench tables --family` runs it, or a Planner that you set up.

    A Planner that is not for the default robot needs the same `robot` here.
    """
    planner = Planner(robot, method=method) if isinstance(method, str) else method
    simulator = Simulator(robot)

    def run(seed: int) -> Result:
        simulator.reset(family, seed)
        return simulator.run(planner)

    usual = method if isinstance(method, str) else "yours"
    return _row(name or usual, family, episodes, first_seed, run)


def score_planner(
    plan: WholePlanner,
    family: str,
    episodes: int = 300,
    *,
    name: str = "yours",
    robot: Name | None = None,
    first_seed: int = FIRST_SCORING_SEED,
    once: bool = False,
) -> Row:
    """`plan` gives configurations [F, dof] from the request's start, or refuses with UnsafeError.

    It takes the place of our planner in the method `default`, so it gets the same camera, check,
    replanning and feedback. With `once` it is given the scan alone, and its one plan is tracked
    unchecked.
    """
    if not once:
        planner = Planner(robot)
        planner.plug_in(planner=plan)
        return score_method(
            planner, family, episodes, name=name, robot=robot, first_seed=first_seed
        )
    simulator = Simulator(robot)

    def run(seed: int) -> Result:
        task = simulator.reset(family, seed)
        try:
            configs = plan(Request(**vars(task), seed=seed))
        except UnsafeError:
            return replace(simulator.result(), stopped=True, success=False)
        return simulator.track(configs)

    return _row(name, family, episodes, first_seed, run)


def score_policy(
    act: Callable[[Floats], ArrayLike],
    family: str,
    episodes: int = 300,
    *,
    name: str = "yours",
    robot: Name | None = None,
    first_seed: int = FIRST_SCORING_SEED,
) -> Row:
    """`act` maps an observation of Thread-v0 to an action, for a whole episode."""
    batch = Batch(1, family, robot, threads=1)

    def run(seed: int) -> Result:
        observations, _, diverged = batch.step(seed)
        for _ in range(batch.most_steps):
            if not diverged[0]:
                observations, _, diverged = batch.step(ACTS, np.atleast_2d(act(observations[0])))
        return batch.simulators[0].result()

    return _row(name, family, episodes, first_seed, run)


def table(rows: Iterable[Row]) -> str:
    """The rows as a table in Markdown."""
    lines = [
        "| Method | Scenes | Episodes | Clean success % | Success % | Collision % | Tip mm |",
        "|---" * 7 + "|",
    ]
    for row in rows:
        rates = [row.rate(of) for of in ("clean_success", "success", "collision")]
        shares = [
            f"{100 * rate:.1f} ({100 * low:.1f} to {100 * high:.1f})" for rate, low, high in rates
        ]
        name = " ".join(row.name.replace("|", r"\|").split())
        cells = [name, row.family, str(len(row.results)), *shares, f"{1000 * row.tip_distance:.1f}"]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
