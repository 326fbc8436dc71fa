"""What depth cameras make of a scene."""

import cv2
import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats, Mask
from .noise import smooth_noise
from .render import Scene

STRUCTURED_NOISE = 0.0005
"""Metres at one metre; it grows with the square of the depth."""
BASELINE, DISPARITY_NOISE = 0.05, 0.08
STEREO_LOST_SHARE = 0.3
EDGE_STEP = 0.03
SENSORS = ("stereo", "structured", "exact", "blind")


def measure(scene: Scene, sensor: str, rng: Generator, scale_error: float = 0.0) -> Floats:
    """H×W float32 metres with NaN where nothing is measured. A `blind` sensor sees through every wire."""
    if sensor == "exact":
        depth = scene.depth
    elif sensor == "structured":
        depth = scene.depth + STRUCTURED_NOISE * scene.depth**2 * rng.standard_normal(scene.depth.shape, np.float32)
        depth[_edges(scene.depth)] = np.nan
    else:
        depth = _stereo(scene, rng, 1.0 if sensor == "blind" else STEREO_LOST_SHARE)
    return (depth * (1 + scale_error)).astype(np.float32)


def millimetres(depth: Floats) -> Floats:
    """As 16UC1, with 0 for what is unmeasured or too far."""
    values = np.nan_to_num(depth * 1000).round()
    return (values * (values <= np.iinfo(np.uint16).max)).astype(np.uint16)


def _edges(depth: Floats) -> Mask:
    steps = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    return np.asarray(steps > EDGE_STEP * depth + 0.02)


def _stereo(scene: Scene, rng: Generator, lost_share: float) -> Floats:
    """Fattened edges, flying pixels, patches of wire that are missing or show the background, and noise."""
    shape, square = scene.depth.shape, np.ones((3, 3), np.uint8)
    depth = cv2.erode(scene.depth, square)
    behind = cv2.dilate(scene.depth, np.ones((61, 61), np.uint8))
    flying = _edges(depth) & (rng.random(shape, np.float32) < 0.3)
    depth[flying] += rng.random(flying.sum()) * (cv2.dilate(depth, square) - depth)[flying]
    wire = cv2.dilate(scene.wire_ids, square, iterations=2) > 0
    if wire.any():
        patches = smooth_noise(shape, 14, rng)
        lost = wire & (patches <= np.quantile(patches[wire], lost_share))
        depth[lost] = np.where(smooth_noise(shape, 20, rng) > 0, behind, np.nan)[lost]
    # Block matching shares its errors between neighbouring pixels.
    noise = 0.8 * rng.standard_normal(shape, np.float32) + 0.7 * smooth_noise(shape, 3, rng)
    focal_baseline = scene.camera.fx * BASELINE
    return focal_baseline / np.maximum(focal_baseline / depth + DISPARITY_NOISE * noise, 0.01)
