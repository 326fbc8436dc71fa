"""Hazards in one image."""

from pathlib import Path

from ..core.arrays import Image
from ..core.result import Detection
from ..inference.boxes import class_thresholds, detections
from ..inference.inputs import hazard_inputs, network_size, resized
from ..inference.manifest import read_manifest
from ..inference.runtime import Device, open_runtime


class HazardDetector:
    def __init__(self, model: Path, threads: int = 0, device: Device = "cpu", live: bool = False) -> None:
        self.manifest = read_manifest(model, "hazards")
        self._runtime = open_runtime(model, self.manifest, threads, device, live)

    def detect(self, rgb: Image, min_score: float | None = None) -> tuple[Detection, ...]:
        """`min_score` replaces the model's thresholds."""
        height, width = rgb.shape[:2]
        size = network_size(width, height, self.manifest.size, enlarge=True)
        outputs = self._runtime.run(hazard_inputs(resized(rgb, size), self.manifest.architecture))
        thresholds = class_thresholds(self.manifest, min_score)
        return tuple(detections(outputs, self.manifest, thresholds, size, (width, height)))
