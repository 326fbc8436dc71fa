"""From a torch network to a model folder."""

import hashlib
import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save

from ..core.arrays import Floats
from ..inference.inputs import hazard_inputs, wire_inputs
from ..inference.manifest import GRAPH, WEIGHTS, Manifest
from ..networks.catalog import Network
from ..networks.deployed import OUTPUTS, Deployed
from .quantize import quantized, quantized_layers
from .rounding import round_weights


def write_model(
    network: Network, manifest: Manifest, folder: Path, calibration: Sequence[dict[str, Floats]] = ()
) -> Manifest:
    """Write the graph, the weights and the manifest. The graph takes one image of any size.

    Given `calibration`, typical inputs, the graph computes in INT8.
    """
    picture = np.zeros((256, 320, 3), np.uint8)
    inputs = wire_inputs(picture, 1, 1) if manifest.task == "wires" else hazard_inputs(picture, manifest.architecture)
    deployed, exported = Deployed(network), io.BytesIO()
    if calibration:
        round_weights(deployed, quantized_layers(deployed), calibration)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracer warns of every constant that it folds.
        torch.onnx.export(
            deployed,
            tuple(map(torch.from_numpy, inputs.values())),
            exported,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=OUTPUTS[manifest.task],
            dynamic_axes={name: {1: f"{name}_rows", 2: f"{name}_columns"} for name in inputs if name != "strength"},
            opset_version=17,
            dynamo=False,
        )
    graph = quantized(exported.getvalue(), calibration) if calibration else exported.getvalue()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / GRAPH).write_bytes(graph)
    (folder / WEIGHTS).write_bytes(save({name: value.contiguous() for name, value in network.state_dict().items()}))
    manifest = manifest.changed(graph_sha256=hashlib.sha256(graph).hexdigest(), int8=bool(calibration))
    manifest.write(folder)
    return manifest
