"""Random changes of geometry and light."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats, Image, Indices, Mask
from ..simulation import light
from .recipe import Augmentation

MIN_VISIBLE_SHARE = 0.25
MIN_BOX_PIXELS = 3
SHARE_AIMED_AT_A_LABEL = 0.7


@dataclass(frozen=True, eq=False)
class Sample:
    image: Image
    boxes: Floats
    """N×4 corners in pixels."""
    labels: Indices
    labelled_classes: Mask
    """For each class, whether a place without its box is known to be free of it."""
    masks: Image | None
    """H×W×3 uint8: the share of each pixel that is wire, insulation and damage."""
    labelled_masks: Mask
    patches: Indices | None = None
    """H×W int32: the number of the teacher's patch that each pixel comes from, or 0."""


def crop(sample: Sample, size: tuple[int, int], scale: float, turn: bool, rng: Generator) -> Sample:
    """A zoomed, mirrored and perhaps turned view of `size` (width, height)."""
    angle = 0.0
    if turn:  # Only quarter turns keep a box tight.
        angle = rng.integers(4) * np.pi / 2 if len(sample.boxes) else rng.uniform(0, 2 * np.pi)
    stretch = light.log_uniform(rng, 0.88, 1.14)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = rotation * (scale * stretch * rng.choice((-1, 1)), scale / stretch)
    extent = np.array(sample.image.shape[1::-1], float)
    half_view = np.abs(np.linalg.inv(linear)) @ size / 2
    slack = np.abs(extent / 2 - half_view) + 0.08 * half_view
    centre = extent / 2 + rng.uniform(-slack, slack)
    aim = _aim(sample, rng)
    if aim is not None and rng.random() < SHARE_AIMED_AT_A_LABEL:
        centre = (aim + rng.uniform(-0.7, 0.7, 2) * half_view).clip(extent / 2 - slack, extent / 2 + slack)
    shift = np.divide(size, 2) - linear @ centre
    # OpenCV counts from the centre of the first pixel, boxes from its corner.
    matrix = np.column_stack([linear, shift + linear @ (0.5, 0.5) - 0.5])
    image = cv2.warpAffine(sample.image, matrix, size, borderValue=cv2.mean(sample.image[::8, ::8]))
    masks = None if sample.masks is None else cv2.warpAffine(sample.masks, matrix, size)

    corners = np.sort(sample.boxes.reshape(-1, 2, 2) @ linear.T + shift, 1)
    inside = corners.clip(0, size)
    sides = inside[:, 1] - inside[:, 0]
    whole = np.minimum((corners[:, 1] - corners[:, 0]).prod(1), np.prod(size))
    kept = (sides.min(1) >= MIN_BOX_PIXELS) & (sides.prod(1) >= MIN_VISIBLE_SHARE * whole)
    boxes, patches = inside[kept].reshape(-1, 4), _moved_patches(sample, matrix, size)
    return replace(sample, image=image, masks=masks, boxes=boxes, labels=sample.labels[kept], patches=patches)


def _moved_patches(sample: Sample, matrix: Floats, size: tuple[int, int]) -> Indices | None:
    return None if sample.patches is None else cv2.warpAffine(sample.patches, matrix, size, flags=cv2.INTER_NEAREST)


def _aim(sample: Sample, rng: Generator) -> Floats | None:
    if len(sample.boxes):
        return rng.choice(sample.boxes).reshape(2, 2).mean(0)
    on_wire = np.argwhere(sample.masks[::4, ::4, 0]) if sample.masks is not None else np.empty(0)
    return rng.choice(on_wire)[::-1] * 4.0 if len(on_wire) else None


def mosaic(tiles: list[Sample]) -> Sample:
    """Four tiles, row by row, as one sample."""

    def joined(layer: str) -> Any:
        parts = [getattr(tile, layer) for tile in tiles]
        return None if parts[0] is None else np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])])

    height, width = tiles[0].image.shape[:2]
    origins = ((0, 0), (width, 0), (0, height), (width, height))
    moved = [replace(tile, boxes=tile.boxes + origin * 2) for tile, origin in zip(tiles, origins, strict=True)]
    return _merged(moved, joined("image"), joined("masks"), joined("patches"))


def mixup(first: Sample, second: Sample) -> Sample:
    masks = None if first.masks is None or second.masks is None else np.maximum(first.masks, second.masks)
    untaught = None if first.patches is None else np.zeros_like(first.patches)
    return _merged([first, second], cv2.addWeighted(first.image, 0.5, second.image, 0.5, 0), masks, untaught)


def paste(scene: Sample, donor: Sample, rng: Generator) -> Sample:
    """One of the donor's boxed objects, shrunk and faded at its edges, on a free part of the scene."""
    if not len(donor.boxes):
        return scene
    chosen, extent = rng.integers(len(donor.boxes)), np.array(scene.image.shape[1::-1])
    box = donor.boxes[chosen].reshape(2, 2)
    sides = box[1] - box[0]
    scale = min(light.log_uniform(rng, 0.08, 0.4) * extent.min() / max(sides.max(), 1), 1.0)
    centre = rng.uniform(scale * sides / 2, extent - scale * sides / 2)
    placed = np.concatenate([centre - scale * sides / 2, centre + scale * sides / 2])
    covers = ((scene.boxes[:, :2] < placed[2:]) & (scene.boxes[:, 2:] > placed[:2])).all(1).any()
    if covers or scale * sides.min() < 2 * MIN_BOX_PIXELS:
        return scene
    small = cv2.resize(donor.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    shift = np.column_stack([np.eye(2), centre - scale * box.mean(0)])
    moved = cv2.warpAffine(small, shift, extent.tolist(), borderMode=cv2.BORDER_REPLICATE)
    across, down = (((np.arange(extent[axis]) - centre[axis]) / (scale * sides[axis] / 2)) ** 4 for axis in (0, 1))
    share = ((1.25 - (across + down[:, None]) ** 0.25) / 0.35).clip(0, 1).astype(np.float32)
    image = cv2.blendLinear(moved, scene.image, share, 1 - share)
    patches = _moved_patches(donor, shift * (scale, scale, 1), extent.tolist())
    if patches is not None and scene.patches is not None:
        patches = np.where(share > 0.5, patches, scene.patches)
    return _merged([scene, replace(donor, boxes=placed[None], labels=donor.labels[[chosen]])], image, None, patches)


def _merged(parts: list[Sample], image: Image, masks: Image | None, patches: Indices | None) -> Sample:
    return Sample(
        image,
        np.concatenate([part.boxes for part in parts]),
        np.concatenate([part.labels for part in parts]),
        np.all([part.labelled_classes for part in parts], 0),
        masks,
        np.all([part.labelled_masks for part in parts], 0),
        patches,
    )


def relight(image: Image, shares: Augmentation, rng: Generator) -> Image:
    levels = np.arange(256)
    hue = (levels + rng.uniform(-180, 180) * shares.hue) % 180
    value = 255 * (levels / 255) ** light.log_uniform(rng, 0.8, 1.25) * rng.uniform(0.8, 1.15)
    table = np.stack([hue, levels * rng.uniform(0.6, 1.3), value], 1).clip(0, 255).astype(np.uint8)
    image = cv2.cvtColor(cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2HSV), table[None]), cv2.COLOR_HSV2RGB)
    if rng.random() < shares.processing:
        image = light.processed(image, rng)
    if rng.random() < shares.lamps:
        image = light.with_lamps(image, rng)
    if rng.random() < shares.blur:
        image = light.motion_blur(image, rng.uniform(2, 7), rng.uniform(0, np.pi))
    draw = rng.random()
    if draw < shares.dark:
        image = light.expose(image, light.log_uniform(rng, 0.01, 0.15), rng, light.log_uniform(rng, 4000, 25000))
    elif draw < shares.dark + shares.glare:
        image = light.expose(image, rng.uniform(2, 6.5), rng, 50000)
    elif draw < shares.dark + shares.glare + shares.uneven:
        pattern = light.headlamp if rng.random() < 0.5 else light.hard_shadow
        image = light.expose(image, pattern(image.shape, rng) * rng.uniform(0.4, 1.8), rng)
    return light.monochrome(image, rng) if rng.random() < shares.monochrome else image
