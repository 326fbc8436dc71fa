"""The dark and glare test conditions."""

import numpy as np

from ..core.arrays import Image
from ..simulation.light import GAMMA

EXPOSURES = {"dark": 0.02, "glare": 5.0}
FULL_WELL, READ_NOISE = 6000, 2
"""Electrons."""


def relight(rgb: Image, condition: str, seed: int) -> Image:
    """Scales the light. In the dark, photons are counted one by one, and the sensor adds its read noise."""
    linear = ((np.arange(256) / 255) ** GAMMA * EXPOSURES[condition])[rgb[..., ::-1]]  # Noise is drawn in BGR order.
    if condition == "dark":
        rng = np.random.default_rng(seed)
        linear = (rng.poisson(linear * FULL_WELL) + rng.normal(0, READ_NOISE, linear.shape)) / FULL_WELL
    return np.rint(255 * linear.clip(0, 1) ** (1 / GAMMA)).astype(np.uint8)[..., ::-1].copy()
