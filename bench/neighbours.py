"""Nearest neighbours in SciPy and nanoflann, or on a GPU by PyTorch's `cdist`."""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import scipy
import torch
from scipy.spatial import KDTree

from sampling import nearest_by_cdist
from timing import Result, fastest, note, on_gpu, time_repeats

NANOFLANN = Path(sys.prefix) / "libnanoflann_peer.so"  # bench/setup.sh builds it
Search = Callable[[np.ndarray, np.ndarray], np.ndarray]


def by_scipy(leaf_size: int, compact: bool, points: np.ndarray, queries: np.ndarray) -> np.ndarray:
    tree = KDTree(points, leafsize=leaf_size, balanced_tree=False, compact_nodes=compact)
    return tree.query(queries, workers=torch.get_num_threads())[0]


def by_nanoflann(leaf_size: int, points: np.ndarray, queries: np.ndarray) -> np.ndarray:
    distances = np.empty(len(queries), np.float32)
    cloud, wanted, found = (ctypes.c_void_p(x.ctypes.data) for x in (points, queries, distances))
    search = ctypes.CDLL(str(NANOFLANN)).find_nearest
    search(cloud, len(points), wanted, len(queries), leaf_size, torch.get_num_threads(), found)
    return distances


def by_cdist(points: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return nearest_by_cdist(torch.tensor(points), torch.tensor(queries))[0].cpu().numpy()


def searches() -> dict[str, Search]:
    if on_gpu():
        return {"PyTorch cdist": by_cdist}
    found: dict[str, Search] = {}
    for leaf_size in 16, 64:
        found[f"SciPy {scipy.__version__}, leaves of {leaf_size}"] = partial(
            by_scipy, leaf_size, True
        )
        if NANOFLANN.exists():
            found[f"nanoflann, leaves of {leaf_size}"] = partial(by_nanoflann, leaf_size)
    if not NANOFLANN.exists():
        note("nanoflann is left out: bench/setup.sh has not built it for this Python")
    return found


def time_neighbours(name: str, trial: h5py.Group) -> Result:
    points, queries, wanted = trial["points"][()], trial["queries"][()], trial["found"][:, 0]
    results = []
    for form, search in searches().items():
        if not np.abs(search(points, queries) - wanted).max() <= (1e-3 if on_gpu() else 1e-6):
            sys.exit(f"{form} and the library do not find the same neighbours")
        results.append(time_repeats(name, partial(search, points, queries), form))
    return fastest(results)
