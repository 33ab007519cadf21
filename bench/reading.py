"""Times reading clouds beside Open3D, and planning on one and ten million points.

.deps/peer/bin/python bench/reading.py build/thread
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import open3d

ROUNDS = 5
FORMS = {
    "binary.ply": {},
    "ascii.ply": {"write_ascii": True},
    "binary.pcd": {},
    "ascii.pcd": {"write_ascii": True},
    "compressed.pcd": {"compressed": True},
}


def wall(count: int) -> Any:
    """A noisy face with one hole of 8 cm."""
    random = np.random.default_rng(0)
    points = random.uniform([0.8, -0.6, 0.01], [0.8, 0.6, 0.9], (count, 3))
    points[:, 0] += random.normal(0, 0.001, count)
    kept = points[np.hypot(points[:, 1] - 0.1, points[:, 2] - 0.35) > 0.04]
    return open3d.t.geometry.PointCloud(kept.astype(np.float32))


def thread(*arguments: object) -> tuple[dict[str, Any], float]:
    """Its results, and its peak memory in MB."""
    command = ["/usr/bin/env", "time", "-f", "%M", sys.argv[1], *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout), int(done.stderr.split()[-1]) / 1024


def milliseconds(read: Any, path: Path) -> float:
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        read(str(path))
        times.append(1000 * (time.perf_counter() - began))
    return float(np.median(times))


def compare(folder: Path, count: int) -> None:
    cloud = wall(count)
    for name, options in FORMS.items():
        path = folder / name
        open3d.t.io.write_point_cloud(str(path), cloud, **options)
        results = [thread("info", path)[0] for _ in range(ROUNDS)]
        assert results[0]["points"] == len(cloud.point.positions)
        ours = np.median([result["read_ms"] for result in results])
        peer = min(milliseconds(io.read_point_cloud, path) for io in (open3d.io, open3d.t.io))
        print(
            f"{count:>9} {name:<15}{ours:9.1f} ms, Open3D {peer:7.1f} ms: {peer / ours:.1f} times"
        )


def plan(folder: Path, count: int) -> None:
    path = folder / "wall.ply"
    open3d.t.io.write_point_cloud(str(path), wall(count))
    rest = ("--goal", "0.9,0.1,0.35", "-o", os.devnull)
    took = milliseconds(lambda cloud: thread("plan", cloud, *rest), path)
    print(f"{count:>9} plan {took:19.0f} ms, {thread('plan', path, *rest)[1]:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for size in (100_000, 1_000_000):
            compare(Path(scratch), size)
        for size in (1_000_000, 10_000_000):
            plan(Path(scratch), size)
