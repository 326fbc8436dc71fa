"""Input normalisation for the hazard detector, by lookup table."""

import cv2
import numpy as np

from ..core.arrays import Floats, Image

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
SENSITIVITY = 0.5
"""λ in equations 3 and 20 of the hazard paper."""
MEAN_LIMITS = (0.01, 0.99)
GAMMA_LIMITS = (0.2, 4.0)
MIN_STD = 0.02
LEVELS = np.arange(256)[:, None] / 255


def ainm(rgb: Image) -> Floats:
    """Adaptive image normalisation (eq. 1 to 5), clamped where black, white and flat images make it singular.

    Each channel's statistics, before and after the gamma correction, follow from its histogram.
    """
    counts = np.stack([cv2.calcHist([rgb], [channel], None, [256], [0, 256]).ravel() for channel in range(3)], 1)
    shares = counts.astype(float) / (rgb.shape[0] * rgb.shape[1])
    mean, std = _moments(LEVELS, shares)
    gamma = np.log(0.5) / np.log(mean.clip(*MEAN_LIMITS)) + SENSITIVITY * std
    corrected = LEVELS ** gamma.clip(*GAMMA_LIMITS)
    mean, std = _moments(corrected, shares)
    return _look_up(rgb, (corrected - mean) / np.maximum(std, MIN_STD))


def standardize(rgb: Image) -> Floats:
    """The fixed normalisation that stands in for AINM when it is switched off."""
    return _look_up(rgb, (LEVELS - IMAGENET_MEAN) / IMAGENET_STD)


def _moments(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    mean = (values * shares).sum(0)
    return mean, np.sqrt(((values - mean) ** 2 * shares).sum(0))


def _look_up(rgb: Image, table: Floats) -> Floats:
    return cv2.LUT(rgb, table.astype(np.float32)[None])
