"""Wire masks and damage in one image."""

import math
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Floats, Image, Mask
from ..core.region import Region
from ..core.result import Damage, Detection
from ..core.segmentation import Segmentation
from ..inference.boxes import class_thresholds, detections
from ..inference.inputs import network_size, resized, wire_inputs
from ..inference.manifest import read_manifest
from ..inference.runtime import Device, Runtime

MIN_MASK_SHARE = 0.03
"""A damage mask that fills less of its box than this gives way to the wire's pixels in the box, or to the box."""


class WireSegmenter:
    def __init__(self, model: Path, threads: int = 0, device: Device = "cpu") -> None:
        self.manifest = read_manifest(model, "wires")
        self._runtime = Runtime(model, self.manifest, threads, device)

    def segment(self, rgb: Image, lux: float, strength: float, min_score: float | None = None) -> Segmentation:
        """Enhance by `strength`, then segment.

        `min_score` replaces the model's thresholds for the damage that is reported. Damage above the model's
        own thresholds stays a keep-out either way.
        """
        height, width = rgb.shape[:2]
        size = network_size(width, height, self.manifest.size, enlarge=False)
        outputs = self._runtime.run(wire_inputs(resized(rgb, size), lux, strength))
        logits = cv2.resize(outputs["wire"][0], (width, height))
        wire = logits > 0

        own, asked = class_thresholds(self.manifest), class_thresholds(self.manifest, min_score)
        found = detections(outputs, self.manifest, np.minimum(own, asked), size, (width, height))
        damage = [Damage(hit.label, hit.score, hit.box, _region(hit, outputs["damage"][0], wire)) for hit in found]

        def above(thresholds: Floats) -> tuple[Damage, ...]:
            return tuple(hit for hit in damage if hit.score >= thresholds[self.manifest.classes.index(hit.label)])

        return Segmentation(wire, logits, outputs["insulated"][0], above(asked), above(own))


def _region(hit: Detection, damage_logits: Floats, wire: Mask) -> Region:
    height, width = wire.shape
    left, top, right, bottom = int(hit.box[0]), int(hit.box[1]), math.ceil(hit.box[2]), math.ceil(hit.box[3])
    across, down = damage_logits.shape[1] / width, damage_logits.shape[0] / height
    to_logits = np.array([[across, 0, (left + 0.5) * across - 0.5], [0, down, (top + 0.5) * down - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (right - left, bottom - top)
    damaged = cv2.warpAffine(damage_logits, to_logits, size, flags=flags, borderMode=cv2.BORDER_REPLICATE) > 0
    choices = (damaged, wire[top:bottom, left:right], np.ones_like(damaged))
    rows, columns = np.nonzero(next(mask for mask in choices if mask.mean() >= MIN_MASK_SHARE))
    return Region((rows + top) * width + columns + left, (height, width))
