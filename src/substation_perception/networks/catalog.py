"""The network that a model folder describes."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from ..core.errors import ModelError
from ..inference.manifest import WEIGHTS, Manifest, read_manifest
from .detector import Detector, PaperDetector
from .paper_segmenter import PaperSegmenter
from .segmenter import Segmenter

Network = Segmenter | Detector | PaperSegmenter | PaperDetector
NETWORKS: dict[tuple[str, str], type[Network]] = {
    ("wires", "default"): Segmenter,
    ("wires", "paper"): PaperSegmenter,
    ("hazards", "default"): Detector,
    ("hazards", "paper"): PaperDetector,
}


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
