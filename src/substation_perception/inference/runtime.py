"""Runs a model's graph on OpenVINO."""

import hashlib
import os
import sys
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, Protocol

from ..core.arrays import Floats
from ..core.errors import InputError, ModelError
from .manifest import GRAPH, Manifest

Device = Literal["cpu", "cuda"]
Shapes = tuple[tuple[int, ...], ...]
MAX_DEFAULT_THREADS = 4
STEADY_IMAGES, MAX_FIXED_SIZES = 20, 3
CACHED_KERNELS = 600
"""Enough for a few image sizes. With OpenVINO's 5000, a folder of many sizes takes most of a gigabyte."""
CONVERTER = "openvino.tools.ovc"
"""Importing it sends telemetry. The runtime does not need it."""


class Runtime(Protocol):
    def run(self, inputs: dict[str, Floats]) -> dict[str, Floats]:
        """The outputs for one image, without the batch axis. The next run may overwrite them."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_runtime(
    folder: Path, manifest: Manifest, threads: int = 0, device: Device = "cpu", live: bool = False, views: int = 1
) -> Runtime:
    """`threads` 0 means one for each core, up to four. With `live`, no image waits for the graph to be compiled.

    `views` is the number of sizes at which each image is run.
    """
    if device == "cpu":
        return CpuRuntime(folder, manifest, threads or min(usable_cores(), MAX_DEFAULT_THREADS), live, views)
    try:
        from ..networks.cuda import CudaRuntime
    except ModuleNotFoundError as error:
        raise InputError(f"no CUDA GPU can be used without {error.name}: install the `train` extra") from None
    return CudaRuntime(folder)


@cache
def _core() -> Any:
    modules: dict[str, Any] = sys.modules
    modules.setdefault(CONVERTER, None)
    try:
        import openvino
    finally:
        if modules[CONVERTER] is None:
            del modules[CONVERTER]
    return openvino.Core()


class CpuRuntime:
    """A graph compiled for one size is a quarter faster than one for any size, but compiling takes half a second.

    So only the first size gets a graph of its own, and those that a stream keeps to.
    """

    def __init__(self, folder: Path, manifest: Manifest, threads: int, live: bool, views: int) -> None:
        path = folder / GRAPH
        try:
            graph = path.read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read {path}: {error.strerror}") from None
        if hashlib.sha256(graph).hexdigest() != manifest.graph_sha256:
            raise ModelError(f"{path} is damaged, or belongs to another model: its checksum differs")
        try:
            self._graph = _core().read_model(graph)
        except RuntimeError as error:
            raise ModelError(f"{path} cannot be loaded: {' '.join(str(error).split())}") from None
        self._inputs = [port.any_name for port in self._graph.inputs]
        self._outputs = [port.any_name for port in self._graph.outputs]
        self._threads, self._live, self._views = threads, live, views
        self._fixed: dict[Shapes, Future[Any]] = {}
        self._recent = deque[Shapes](maxlen=views * STEADY_IMAGES)
        if live:
            _ = self._general

    def run(self, inputs: dict[str, Floats]) -> dict[str, Floats]:
        values = [inputs[name] for name in self._inputs]
        request = self._request(tuple(value.shape for value in values))
        outputs = request.infer(values, share_inputs=True, share_outputs=True)
        return {name: value[0] for name, value in zip(self._outputs, outputs.values(), strict=True)}

    @cached_property
    def _general(self) -> Any:
        return self._compiled(self._graph.clone(), None)

    def _request(self, shapes: Shapes) -> Any:
        self._recent.append(shapes)
        first = len(self._recent) <= self._views and not self._live
        worthwhile = first or self._recent.count(shapes) >= STEADY_IMAGES
        if worthwhile and shapes not in self._fixed and len(self._fixed) < self._views * MAX_FIXED_SIZES:
            compiler = ThreadPoolExecutor(1)
            self._fixed[shapes] = compiler.submit(self._compiled, self._graph.clone(), shapes)
            compiler.shutdown(wait=not self._live)
        fixed = self._fixed.get(shapes)
        return fixed.result() if fixed and fixed.done() else self._general

    def _compiled(self, graph: Any, shapes: Shapes | None) -> Any:
        if shapes:
            graph.reshape(dict(zip(self._inputs, shapes, strict=True)))
        # bfloat16 would round boxes to two pixels, and pinned threads would put both nodes on one core.
        options = {
            "INFERENCE_NUM_THREADS": self._threads,
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
            "CPU_RUNTIME_CACHE_CAPACITY": CACHED_KERNELS,
        }
        return _core().compile_model(graph, "CPU", options).create_infer_request()
