"""Illuminance from an image, and its range: equations 20 and 21 of the wire paper."""

from bisect import bisect

import cv2
import numpy as np

from ..core.arrays import Image

RANGES = ("low", "indoor", "weak_cloudy", "strong_cloudy", "clear", "extreme")
RANGE_LIMITS = (283.0, 775.0, 8944.0, 38730.0, 89443.0)
"""The geometric middles of the gaps between the paper's ranges."""
Curve = tuple[tuple[float, float], ...]
DEFAULT_CURVE: Curve = (
    (0.0, 1.0),
    (20.0, 40.0),
    (50.0, 200.0),
    (70.0, 400.0),
    (170.0, 600.0),
    (185.0, 1_000.0),
    (200.0, 10_000.0),
    (220.0, 50_000.0),
    (235.0, 100_000.0),
    (255.0, 200_000.0),
)
"""Mean V to lux. Nominal, not measured: any well-exposed image counts as indoor light."""
SAMPLES_ACROSS = 160


def sample(rgb: Image) -> Image:
    """An even grid of the image's pixels: enough for statistics, at a cost that does not grow with its size."""
    height, width = rgb.shape[:2]
    size = (min(width, SAMPLES_ACROSS), min(height, SAMPLES_ACROSS))
    return cv2.resize(rgb, size, interpolation=cv2.INTER_NEAREST_EXACT)


def value_channel(rgb: Image) -> Image:
    """The HSV value of a sample of the pixels."""
    red, green, blue = cv2.split(sample(rgb))
    return cv2.max(cv2.max(red, green), blue)


def estimate_lux(rgb: Image, curve: Curve = DEFAULT_CURVE) -> float:
    values, lux = np.array(curve).T
    return float(np.exp(np.interp(cv2.mean(value_channel(rgb))[0], values, np.log(lux))))


def lux_range(lux: float) -> str:
    return RANGES[bisect(RANGE_LIMITS, lux)]
