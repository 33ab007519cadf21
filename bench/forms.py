"""The denoiser's pass in each form that a peer offers."""

import copy
import io
import warnings
from dataclasses import dataclass
from typing import Any

import onnxruntime
import torch
from torch import Tensor, nn

from denoiser import Denoiser, Memory
from sampling import Network
from timing import on_gpu


@dataclass(frozen=True)
class Form:
    way: str  # "eager", "compiled" or "onnx"
    precision: torch.dtype

    def __str__(self) -> str:
        precision = "bf16" if self.precision == torch.bfloat16 else "fp32"
        if self.way == "onnx":
            return f"ONNX Runtime {onnxruntime.__version__}, {precision}"
        return f"PyTorch {torch.__version__.split('+')[0]} {self.way}, {precision}"


class FlatPass(nn.Module):
    def __init__(self, model: Denoiser) -> None:
        super().__init__()
        self.model = model

    def forward(self, noisy: Tensor, row: Tensor, *memory: Tensor) -> Tensor:
        return self.model(noisy, row, list(zip(memory[::2], memory[1::2], strict=True)))


class OnnxPass:
    """Exports the model for each shape that it meets."""

    def __init__(self, model: Denoiser) -> None:
        self.flat = FlatPass(model).eval()
        self.sessions: dict[int, Any] = {}

    def export(self, inputs: list[Tensor]) -> Any:
        file = io.BytesIO()
        names = [f"input{i}" for i in range(len(inputs))]
        with torch.inference_mode(False), warnings.catch_warnings(action="ignore"):
            copies = tuple(x.clone() for x in inputs)
            torch.onnx.export(self.flat, copies, file, input_names=names, dynamo=False)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_session_config_entry("optimization.enable_gelu_approximation", "1")
        return onnxruntime.InferenceSession(file.getvalue(), options, ["CPUExecutionProvider"])

    def __call__(self, noisy: Tensor, row: Tensor, memory: Memory) -> Tensor:
        inputs = [noisy, row, *(part for pair in memory for part in pair)]
        if len(noisy) not in self.sessions:
            self.sessions[len(noisy)] = self.export(inputs)
        feed = {f"input{i}": x.numpy() for i, x in enumerate(inputs)}
        return torch.from_numpy(self.sessions[len(noisy)].run(None, feed)[0])


def prepare(model: Denoiser, form: Form, replays: bool = False) -> tuple[Denoiser, Network]:
    """With `replays` a compiled pass is a CUDA graph of its own, and cannot be part of another."""
    model = copy.deepcopy(model).to(form.precision).eval().requires_grad_(False)
    if form.way == "eager":
        return model, model
    if form.way == "onnx":
        return model, OnnxPass(model)
    # Freezing packs the weights. A CUDA graph, or the C++ wrapper, takes Python out of the pass.
    options = {"freezing": True, "triton.cudagraphs": replays, "cpp_wrapper": not on_gpu()}
    return model, torch.compile(model, dynamic=False, fullgraph=True, options=options)
