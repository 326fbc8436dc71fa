"""Wire masks and damage in one image."""

import math
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Floats, Image, Mask
from ..core.region import Region
from ..core.result import Damage, Detection
from ..core.segmentation import Segmentation, damage_regions
from ..inference.boxes import class_thresholds, detections
from ..inference.inputs import network_size, resized, wire_inputs
from ..inference.manifest import read_manifest
from ..inference.runtime import Device, Runtime

MIN_MASK_SHARE = 0.03
"""A damage mask that fills less of its box than this gives way to the wire's pixels in the box, or to the box."""
SURE_LOGIT, MIN_SURE_PIXELS = 2.0, 30
"""A piece of the wire mask is kept only if the network is this sure of this many of its pixels."""
SUSPECT_SHARE = 0.5
"""Damage is suspected from this share of its threshold."""
SUSPECT_LOGIT, MIN_SUSPECT_CELLS = 0.0, 4
"""It is also suspected wherever the damage mask lies on a wire, with or without a box."""


class WireSegmenter:
    def __init__(self, model: Path, threads: int = 0, device: Device = "cpu") -> None:
        self.manifest = read_manifest(model, "wires")
        self._runtime = Runtime(model, self.manifest, threads, device)

    def segment(self, rgb: Image, lux: float, strength: float, min_score: float | None = None) -> Segmentation:
        """Enhance by `strength`, then segment.

        `min_score` replaces the model's thresholds for the damage that is reported, but not for the keep-outs.
        """
        height, width = rgb.shape[:2]
        size = network_size(width, height, self.manifest.size, enlarge=False)
        outputs = self._runtime.run(wire_inputs(resized(rgb, size), lux, strength))
        native, damage_logits = _without_doubtful_pieces(outputs["wire"][0]), outputs["damage"][0]
        logits = native if size == (width, height) else cv2.resize(native, (width, height))
        wire = logits > 0

        own, asked = class_thresholds(self.manifest), class_thresholds(self.manifest, min_score)
        found = detections(outputs, self.manifest, np.minimum(SUSPECT_SHARE * own, asked), size, (width, height))
        damage = [Damage(hit.label, hit.score, hit.box, _region(hit, damage_logits, wire)) for hit in found]

        def above(thresholds: Floats) -> tuple[Damage, ...]:
            return tuple(hit for hit in damage if hit.score >= thresholds[self.manifest.classes.index(hit.label)])

        certain = above(own)
        suspected = tuple(hit for hit in above(SUSPECT_SHARE * own) if hit not in certain)
        marked = (damage_logits > SUSPECT_LOGIT) & (native[::2, ::2] > 0)
        if np.count_nonzero(marked) >= MIN_SUSPECT_CELLS:
            full = cv2.resize(marked.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST).view(bool)
            least = MIN_SUSPECT_CELLS * full.size / marked.size
            suspected += tuple(patch for patch in damage_regions(full) if len(patch.region.pixels) >= least)
        return Segmentation(wire, logits, outputs["insulated"][0], above(asked), certain, suspected)


def _without_doubtful_pieces(logits: Floats) -> Floats:
    """Changes `logits` in place."""
    mask, flat = logits > 0, logits.ravel()
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    pixels = np.flatnonzero(mask)
    pieces = labels.ravel()[pixels]
    sure = np.bincount(pieces, flat[pixels] > SURE_LOGIT, count) >= MIN_SURE_PIXELS
    flat[pixels[~sure[pieces]]] = -1
    return logits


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
