"""Runs a model's graph on OpenVINO."""

import hashlib
import sys
from collections import OrderedDict
from pathlib import Path
from typing import Any

from ..core.arrays import Floats
from ..core.errors import ModelError
from .manifest import GRAPH, Manifest

FIXED_SHAPES_KEPT = 2
REPEATS_BEFORE_FIXING = 3


def import_openvino() -> Any:
    """OpenVINO reports its import through `openvino_telemetry`, unless that cannot be imported."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("openvino_telemetry", None)
    import openvino

    return openvino


class Runtime:
    """The graph takes any size, but is faster when compiled for one: a size that keeps coming gets that."""

    def __init__(self, folder: Path, manifest: Manifest, threads: int = 0) -> None:
        path = folder / GRAPH
        try:
            graph = path.read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read {path}: {error.strerror}") from None
        if hashlib.sha256(graph).hexdigest() != manifest.graph_sha256:
            raise ModelError(f"{path} is damaged, or belongs to another model: its checksum differs")
        self._core = import_openvino().Core()
        self._model = self._core.read_model(graph)
        self._options = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
        }
        self._any_shape: Any = None
        self._fixed: OrderedDict[tuple[int, ...], Any] = OrderedDict()
        self._last_shape: tuple[int, ...] = ()
        self._repeats = 0

    def run(self, inputs: dict[str, Floats], steady: bool = False) -> dict[str, Floats]:
        """The outputs are valid until the next call. `steady` says that more images of this size will follow."""
        shape = inputs["image"].shape
        self._repeats = self._repeats + 1 if shape == self._last_shape else 0
        self._last_shape = shape
        request = self._fixed.get(shape)
        if request is None and (steady or self._repeats >= REPEATS_BEFORE_FIXING):
            request = self._fixed[shape] = self._compile({name: value.shape for name, value in inputs.items()})
            if len(self._fixed) > FIXED_SHAPES_KEPT:
                self._fixed.popitem(last=False)
        if request is None:
            request = self._any_shape = self._any_shape or self._compile(None)
        names = [port.any_name for port in request.model_inputs]
        outputs = request.infer({name: inputs[name] for name in names}, share_inputs=True, share_outputs=True)
        return {port.any_name: value[0] for port, value in outputs.items()}

    def _compile(self, shapes: dict[str, tuple[int, ...]] | None) -> Any:
        model = self._model.clone()
        if shapes is not None:
            model.reshape({port.any_name: list(shapes[port.any_name]) for port in model.inputs})
        return self._core.compile_model(model, "CPU", self._options).create_infer_request()
