"""Wire masks and damage in one image."""

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Floats, Image, Mask
from ..core.geometry import pixel_positions
from ..core.region import Region
from ..core.result import Damage, Detection
from ..core.segmentation import EDGE, LEVELS_PER_LOGIT, Segmentation, damage_regions
from ..inference.boxes import class_thresholds, detections, view_of
from ..inference.inputs import network_size, resized, wire_inputs
from ..inference.manifest import read_manifest
from ..inference.runtime import Device, open_runtime

MIN_MASK_SHARE = 0.03
"""A damage mask that fills less of its box than this gives way to the wire's pixels in the box, or to the box."""
SURE_LOGIT, MIN_SURE_PIXELS = 2.0, 30
"""A piece of the wire mask is kept only if the network is this sure of this many of its pixels."""
SUSPECT_SHARE = 0.4
"""Damage is suspected from this share of its threshold."""
SUSPECT_LOGIT, MIN_SUSPECT_CELLS = -1.5, 4
"""It is also suspected wherever the damage mask reaches this on a wire, with or without a box."""


class WireSegmenter:
    def __init__(self, model: Path, threads: int = 0, device: Device = "cpu", live: bool = False) -> None:
        self.manifest = read_manifest(model, "wires")
        self._runtime = open_runtime(model, self.manifest, threads, device, live)

    def segment(self, rgb: Image, lux: float, strength: float, min_score: float | None = None) -> Segmentation:
        """Enhance by `strength`, then segment.

        `min_score` replaces the model's thresholds for the damage that is reported, but not for the keep-outs.
        """
        height, width = rgb.shape[:2]
        size = network_size(width, height, self.manifest.size, enlarge=False)
        outputs = self._runtime.run(wire_inputs(resized(rgb, size), lux, strength))
        native, damage_field = _without_doubtful_pieces(unfolded(outputs["wire"])), unfolded(outputs["damage"])
        field = native if size == (width, height) else cv2.resize(native, (width, height))
        wire = field > int(EDGE)

        own, asked = class_thresholds(self.manifest), class_thresholds(self.manifest, min_score)
        lowest = np.minimum(SUSPECT_SHARE * own, asked)
        found = detections([view_of(outputs, float(lowest.min()), size, (width, height))], self.manifest, lowest)
        damage = [Damage(hit.label, hit.score, hit.box, _region(hit, damage_field, wire)) for hit in found]

        def above(thresholds: Floats) -> tuple[Damage, ...]:
            return tuple(hit for hit in damage if hit.score >= thresholds[self.manifest.classes.index(hit.label)])

        certain = above(own)
        suspected = tuple(hit for hit in above(SUSPECT_SHARE * own) if hit not in certain)
        marked = damage_field > int(EDGE + LEVELS_PER_LOGIT * SUSPECT_LOGIT)
        if marked.any():
            suspected += _patches(marked & (native[::2, ::2] > int(EDGE)), (height, width))
        return Segmentation(wire, field, outputs["insulated"][..., 0].copy(), above(asked), certain, suspected)


def unfolded(cells: Floats) -> Image:
    """From the logits of h×w cells of S×S pixels to one picture of bytes."""
    rows, columns, count = cells.shape
    side, flat = math.isqrt(count), cells.reshape(rows, -1)
    levels = cv2.addWeighted(flat, LEVELS_PER_LOGIT, flat, 0, EDGE, dtype=cv2.CV_8U)
    # Each row of a cell moves as one number.
    strips = cv2.split(levels.view(f"i{side}").reshape(rows, columns, side))
    return np.stack(strips, 1).view(np.uint8).reshape(rows * side, columns * side)


def _without_doubtful_pieces(field: Image) -> Image:
    """Changes `field` in place."""
    outlines, hierarchy = cv2.findContours((field > int(EDGE)).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, outline in enumerate(outlines):
        if hierarchy[0, index, 3] < 0:
            left, top, width, height = cv2.boundingRect(outline)
            window, piece = field[top : top + height, left : left + width], np.zeros((height, width), np.uint8)
            cv2.drawContours(piece, outlines, index, (1,), cv2.FILLED, cv2.LINE_8, hierarchy, 1, (-left, -top))
            sure = piece.view(bool) & (window > int(EDGE + LEVELS_PER_LOGIT * SURE_LOGIT))
            if np.count_nonzero(sure) < MIN_SURE_PIXELS:
                window[piece.view(bool)] = EDGE - LEVELS_PER_LOGIT
    return field


def _patches(marked: Mask, shape: tuple[int, int]) -> tuple[Damage, ...]:
    """The patches of a mask at the network's resolution, as damage in an image of `shape`."""
    scale, patches = np.divide(shape, marked.shape)[::-1], []
    for patch in damage_regions(marked):
        if len(patch.region.pixels) >= MIN_SUSPECT_CELLS:
            x, y = ((pixel_positions(patch.region.pixels, marked.shape[1]) + 0.5) * scale).astype(int).T
            box = tuple((np.reshape(patch.box, (2, 2)) * scale).ravel().tolist())
            patches.append(replace(patch, box=box, region=Region(y * shape[1] + x, shape)))
    return tuple(patches)


def _region(hit: Detection, damage_field: Image, wire: Mask) -> Region:
    height, width = wire.shape
    left, top, right, bottom = int(hit.box[0]), int(hit.box[1]), math.ceil(hit.box[2]), math.ceil(hit.box[3])
    across, down = damage_field.shape[1] / width, damage_field.shape[0] / height
    to_field = np.array([[across, 0, (left + 0.5) * across - 0.5], [0, down, (top + 0.5) * down - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = (right - left, bottom - top)
    damaged = cv2.warpAffine(damage_field, to_field, size, flags=flags, borderMode=cv2.BORDER_REPLICATE) > int(EDGE)
    choices = (damaged, wire[top:bottom, left:right], np.ones_like(damaged))
    chosen = next(mask for mask in choices if np.count_nonzero(mask) >= MIN_MASK_SHARE * mask.size)
    rows, columns = np.divmod(np.flatnonzero(chosen), size[0])
    return Region((rows + top) * width + columns + left, (height, width))
