"""Any model as a PyTorch module. It needs the extra `torch`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ._library import Name
from .network import NORM_EPSILON, Network


def _attend(heads: int, x: Tensor, memory: Tensor | None) -> Tensor:
    parts = x.chunk(3, -1) if memory is None else (x, *memory.chunk(2, -1))
    query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in parts)
    return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)


class Model(nn.Module):
    """From a shipped model's name, or a file.

    It is called as a Network is, and its `state_dict` has the names of the file's weights.
    """

    def __init__(self, model: Name) -> None:
        super().__init__()
        self.network = Network(model)
        for name, values in self.network.weights.items():
            *path, leaf = name.split(".")
            owner: Any = self
            for part in path:
                if part not in dict(owner.named_children()):
                    owner.add_module(part, nn.Module())
                owner = owner.get_submodule(part)
            owner.register_parameter(leaf, nn.Parameter(torch.tensor(values)))
        for name in ("mean", "deviation"):
            given = self.network.description.get(name)
            self.register_buffer(name, given and torch.tensor(given), persistent=False)

    def _layer(self, layer: dict[str, Any], x: Tensor, other: Any) -> Tensor:
        held = [self.get_parameter(layer[key]) for key in ("weight", "bias") if key in layer]
        match layer["kind"]:
            case "linear":
                y = functional.linear(x, *held)
                if layer.get("activation") == "relu":
                    y = y.relu()
                if layer.get("activation") == "gelu":
                    y = functional.gelu(y, approximate="tanh")
                return y if other is None else y + other
            case "norm":
                return functional.layer_norm(x, [layer["width"]], held[0], held[1], NORM_EPSILON)
            case "attention":
                return _attend(layer["heads"], x, other)
            case "embedding":
                return x + held[0].repeat(layer["rows"] // len(held[0]), 1)
            case "add":
                return x + other
            case "join":
                return torch.cat([x, other], 1)
        raise NotImplementedError(f"there is no PyTorch form of the layer {layer['kind']}")

    def forward(self, *given: Any, **named: Any) -> Tensor:
        description, like = self.network.description, next(self.parameters())
        values: dict[int, Any] = {0: None}
        for each, x in zip(description["inputs"], self.network.arrange(given, named), strict=True):
            x = torch.as_tensor(x).to(like).reshape(-1, each["rows"], each["width"])
            values[each["value"]] = x if self.mean is None else (x - self.mean) / self.deviation
        for layer in description["layers"]:
            values[layer["y"]] = self._layer(layer, values[layer["x"]], values[layer["other"]])
        output = values[description["output"]["value"]]
        if self.mean is not None:
            output = output[..., : description["output"]["width"]].tanh()
        return output.reshape(-1, *self.network.output)
