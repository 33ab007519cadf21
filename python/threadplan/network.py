"""Any model's network, as the library describes and runs it."""

import json
import math
import os
from ctypes import c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from ._handle import Handle
from ._library import Floats, Name, library
from .errors import BadInputError
from .planner import Planner

NORM_EPSILON = 1e-5


def shipped_models() -> dict[str, Path]:
    """By name, as "varied", "residual" or "route/router"."""
    folder = Path(os.fsdecode(library.tp_data_folder())) / "models"
    paths = sorted(folder.rglob("*.h5"))
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}


class Network(Handle):
    """A denoiser, a policy, or the cable's router or segmenter, by a shipped one's name or a file.

    `description` is that of threadplan/network.h, and `weights` has the file's names.
    """

    def __init__(self, model: Name) -> None:
        path = c.encode(shipped_models().get(str(model), model))
        super().__init__(library.tp_net_open, library.tp_net_close, path)
        self._path = os.path.abspath(path or b"")
        self.description: dict[str, Any] = json.loads(library.tp_net_describe(self._handle))
        block = library.tp_net_weights(self._handle)
        self.weights = {
            each["name"]: c.copied(block + 4 * each["offset"], *each["shape"])
            for each in self.description["parameters"]
        }
        # The shapes of one item of a batch. A single row has no axis of its own.
        self.inputs = {each["name"]: _shape(each) for each in self.description["inputs"]}
        self.output = _shape(self.description["output"])

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy reads the file again, so that a module that holds one can be copied and saved."""
        return Network, (os.fsdecode(self._path),)

    def arrange(self, given: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        """A call's arguments in the inputs' order, once their shapes have been checked."""
        names = list(self.inputs)
        if len(given) + len(named) != len(names) or named.keys() != set(names[len(given) :]):
            raise BadInputError("bad_input", f"the network's inputs are {', '.join(names)}")
        arranged = [*given, *(named[name] for name in names[len(given) :])]
        batch = tuple(np.shape(arranged[0]))[:1] or (1,)
        for name, value in zip(names, arranged, strict=True):
            shape, wanted = tuple(np.shape(value)), (*batch, *self.inputs[name])
            if shape != wanted:
                raise BadInputError("bad_input", f"{name} has the shape {shape}; expected {wanted}")
        return arranged

    def __call__(self, *given: ArrayLike, **named: ArrayLike) -> Floats:
        """The library's own forward pass on a batch. A policy gives its deterministic actions."""
        arrays = [np.ascontiguousarray(each, np.float32) for each in self.arrange(given, named)]
        output = np.empty((len(arrays[0]), *self.output), np.float32)
        addresses = (c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
        self._call(library.tp_net_forward, len(output), addresses, c_void_p(output.ctypes.data))
        return output

    def inputs_from(self, planner: Planner) -> dict[str, Floats]:
        """A batch of one, as the planner's latest sample left the inputs of this same model."""
        inputs = {name: np.empty((1, *shape), np.float32) for name, shape in self.inputs.items()}
        for each, array in zip(self.description["inputs"], inputs.values(), strict=True):
            address = c_void_p(array.ctypes.data)
            planner._call(library.tp_sampled_input, each["value"], array.size, address)
        return inputs

    def time(self, timesteps: ArrayLike) -> Floats:
        """A denoiser's input `time` for these timesteps [batch]."""
        half = math.prod(self.inputs["time"]) // 2
        angles = np.outer(np.asarray(timesteps, float), 1e-4 ** (np.arange(half) / half))
        return np.concatenate([np.sin(angles), np.cos(angles)], 1).astype(np.float32)


def _shape(value: dict[str, Any]) -> tuple[int, ...]:
    return (value["rows"], value["width"])[value["rows"] == 1 :]
