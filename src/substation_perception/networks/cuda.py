"""Runs a model on a GPU: in half precision, and as one CUDA graph for each size of input."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor

from ..core.arrays import Floats
from ..core.errors import InputError
from .catalog import load_network
from .deployed import OUTPUTS, Deployed

KEPT_GRAPHS, WARM_UP_RUNS = 32, 3
Layout = tuple[tuple[torch.Size, torch.dtype], ...]


class HalfPrecision:
    """Boxes are still decoded in float32: half precision would round them to half a pixel."""

    def __init__(self, folder: Path, device: str) -> None:
        network, manifest = load_network(folder)
        self.device, self.outputs = device, OUTPUTS[manifest.task]
        self._network = Deployed(network).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        for parameter in self._network.parameters():
            parameter.data = parameter.data.half()

    def __call__(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        with torch.autocast(self.device, torch.float16, cache_enabled=False):
            return [output[0].contiguous() for output in self._network(*inputs)]


class CudaRuntime:
    def __init__(self, folder: Path) -> None:
        if not torch.cuda.is_available():
            raise InputError("no CUDA GPU is available to torch: use the device cpu")
        self._network = HalfPrecision(folder, "cuda")
        self._replay_for = lru_cache(KEPT_GRAPHS)(self._capture)

    def run(self, inputs: dict[str, Floats]) -> dict[str, Floats]:
        tensors = [torch.tensor(value) for value in inputs.values()]
        outputs = self._replay_for(tuple((each.shape, each.dtype) for each in tensors))(tensors)
        return {name: value.cpu().numpy() for name, value in zip(self._network.outputs, outputs, strict=True)}

    def _capture(self, layout: Layout) -> Callable[[Sequence[Tensor]], list[Tensor]]:
        slots = [torch.zeros(shape, dtype=kind, device="cuda") for shape, kind in layout]
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_RUNS):
                self._network(slots)
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = self._network(slots)

        def replay(inputs: Sequence[Tensor]) -> list[Tensor]:
            for slot, value in zip(slots, inputs, strict=True):
                slot.copy_(value)
            graph.replay()
            return outputs

        return replay
