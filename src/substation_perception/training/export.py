"""Between torch networks and model folders."""

import copy
import hashlib
import io
import warnings
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from ..core.errors import ModelError
from ..inference.inputs import hazard_inputs, wire_inputs
from ..inference.manifest import GRAPH, WEIGHTS, Manifest, read_manifest
from ..networks.detector import Detector, PaperDetector
from ..networks.paper_segmenter import PaperSegmenter
from ..networks.segmenter import Segmenter

Network = Segmenter | Detector | PaperSegmenter | PaperDetector
NETWORKS: dict[tuple[str, str], type[Network]] = {
    ("wires", "default"): Segmenter,
    ("wires", "paper"): PaperSegmenter,
    ("hazards", "default"): Detector,
    ("hazards", "paper"): PaperDetector,
}
OUTPUTS = {"hazards": ["boxes", "scores"], "wires": ["boxes", "scores", "wire", "insulated", "damage"]}


def build_network(manifest: Manifest) -> Network:
    return NETWORKS[manifest.task, manifest.architecture.preset](manifest.architecture, len(manifest.classes))


def read_weights(folder: Path) -> dict[str, Tensor]:
    try:
        return load_file(folder / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"cannot read {folder / WEIGHTS}: {error}") from None


def load_network(folder: Path) -> tuple[Network, Manifest]:
    manifest = read_manifest(folder)
    network = build_network(manifest)
    try:
        network.load_state_dict(read_weights(folder))
    except RuntimeError:
        raise ModelError(f"{folder / WEIGHTS} does not fit the architecture that its manifest names") from None
    return network.eval(), manifest


class _Deployed(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        prediction = self.network(*inputs)
        return prediction.boxes, prediction.scores(), *prediction.masks


def write_model(network: Network, manifest: Manifest, folder: Path) -> Manifest:
    """Write the graph, the weights and the manifest. The graph takes one image of any size."""
    network = copy.deepcopy(network).to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    picture = np.zeros((256, 320, 3), np.uint8)
    inputs = wire_inputs(picture, 1, 1) if manifest.task == "wires" else hazard_inputs(picture, manifest.architecture)
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracer warns of every constant that it folds.
        torch.onnx.export(
            _Deployed(network).eval(),
            tuple(map(torch.from_numpy, inputs.values())),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=OUTPUTS[manifest.task],
            dynamic_axes={name: {1: f"{name}_rows", 2: f"{name}_columns"} for name in inputs if name != "strength"},
            opset_version=17,
            dynamo=False,
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / GRAPH).write_bytes(graph.getvalue())
    (folder / WEIGHTS).write_bytes(save({name: value.contiguous() for name, value in network.state_dict().items()}))
    manifest = manifest.changed(graph_sha256=hashlib.sha256(graph.getvalue()).hexdigest())
    manifest.write(folder)
    return manifest
