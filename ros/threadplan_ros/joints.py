"""The robot's coordinates through time, as JointState messages give them."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from .transforms import LONGEST_GAP, STILL, PlacementError, bracket, forget_before, stamp_of


class Joints:
    """Each coordinate is kept apart, since several publishers may each give some."""

    def __init__(self) -> None:
        self.stamps: dict[str, list[int]] = defaultdict(list)
        self.positions: dict[str, list[float]] = defaultdict(list)

    def add(self, message: Any) -> None:
        stamp = stamp_of(message.header)
        for name, position in zip(message.name, message.position, strict=False):
            place = bisect.bisect(self.stamps[name], stamp)
            self.stamps[name].insert(place, stamp)
            self.positions[name].insert(place, float(position))

    def forget(self, before: int) -> None:
        for name, stamps in self.stamps.items():
            forget_before(before, stamps, self.positions[name])

    def lacks(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name not in self.stamps]

    def at(self, names: Sequence[str], stamp: int) -> list[float]:
        """Each of them must have been heard of."""
        values = []
        for name in names:
            stamps, positions = self.stamps[name], self.positions[name]
            before, after, share = bracket(stamps, stamp, f"the state of {name}")
            change, gap = positions[after] - positions[before], stamps[after] - stamps[before]
            if not abs(change) <= (STILL if gap > LONGEST_GAP else np.pi):
                raise PlacementError(f"{name} leapt in a gap of {gap / 1e9:.2f} s in its state")
            values.append(positions[before] + share * change)
        return values
