"""Runs a model's graph on ONNX Runtime."""

import hashlib
import os
from pathlib import Path
from typing import Literal

from ..core.arrays import Floats
from ..core.errors import InputError, ModelError
from .manifest import GRAPH, Manifest

Device = Literal["cpu", "cuda"]
CUDA = "CUDAExecutionProvider"
MAX_DEFAULT_THREADS = 4
ERRORS_ONLY = 3


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runtime:
    """`threads` 0 means one for each core, up to four."""

    def __init__(self, folder: Path, manifest: Manifest, threads: int = 0, device: Device = "cpu") -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when the library loads.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        path = folder / GRAPH
        try:
            graph = path.read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read {path}: {error.strerror}") from None
        if hashlib.sha256(graph).hexdigest() != manifest.graph_sha256:
            raise ModelError(f"{path} is damaged, or belongs to another model: its checksum differs")
        no_gpu = InputError(
            "no CUDA GPU is available: that needs a driver, and onnxruntime-gpu in place of onnxruntime"
        )
        if device == "cuda" and CUDA not in onnxruntime.get_available_providers():
            raise no_gpu
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(usable_cores(), MAX_DEFAULT_THREADS)
        options.log_severity_level = ERRORS_ONLY
        # Idle workers must not spin on cores that the geometry and the other node need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, [CUDA if device == "cuda" else "CPUExecutionProvider"]
            )
        except Exception as error:  # Its errors share no narrower base.
            raise ModelError(f"{path} cannot be loaded: {' '.join(str(error).split())}") from None
        if device == "cuda" and CUDA not in self._session.get_providers():
            raise no_gpu
        self._inputs = [port.name for port in self._session.get_inputs()]
        self._outputs = [port.name for port in self._session.get_outputs()]

    def run(self, inputs: dict[str, Floats]) -> dict[str, Floats]:
        """The outputs for one image, without the batch axis."""
        outputs = self._session.run(None, {name: inputs[name] for name in self._inputs})
        return {name: value[0] for name, value in zip(self._outputs, outputs, strict=True)}
