"""Hazards in one image."""

from pathlib import Path

import cv2

from ..core.arrays import Image
from ..core.result import Detection
from ..inference.boxes import class_thresholds, detections, view_of
from ..inference.inputs import hazard_inputs, network_size, resized
from ..inference.manifest import read_manifest
from ..inference.runtime import Device, open_runtime

SECOND_ZOOM = 0.73
"""The network also sees the image mirrored, at this share of its size. Its two answers err differently."""
LOWEST_VOTE = 0.02


class HazardDetector:
    def __init__(self, model: Path, threads: int = 0, device: Device = "cpu", live: bool = False) -> None:
        self.manifest = read_manifest(model, "hazards")
        self._runtime = open_runtime(model, self.manifest, threads, device, live, views=2)

    def detect(self, rgb: Image, min_score: float | None = None) -> tuple[Detection, ...]:
        """`min_score` replaces the model's thresholds."""
        manifest, image = self.manifest, (rgb.shape[1], rgb.shape[0])
        size, smaller = (network_size(*image, round(manifest.size * zoom), enlarge=True) for zoom in (1, SECOND_ZOOM))
        thresholds, whole, views = class_thresholds(manifest, min_score), resized(rgb, size), []
        lowest = min(LOWEST_VOTE, float(thresholds.min()))
        for picture, mirrored in ((whole, False), (cv2.flip(resized(whole, smaller), 1), True)):
            outputs = self._runtime.run(hazard_inputs(picture, manifest.architecture))
            views.append(view_of(outputs, lowest, (picture.shape[1], picture.shape[0]), image, mirrored))
        return tuple(detections(views, manifest, thresholds))
