"""Test conditions that are made from a well-lit picture."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..core.arrays import Image
from ..simulation import light
from ..simulation.light import GAMMA

EXPOSURES = {"dark": 0.02, "glare": 5.0}
FULL_WELL, READ_NOISE = 6000, 2
"""Electrons."""
NIGHT: dict[str, Callable[[Image, Generator], Image]] = {
    "headlamp": lambda rgb, rng: light.expose(rgb, light.headlamp(rgb.shape, rng), rng),
    "shadows": lambda rgb, rng: light.expose(rgb, 0.5 * light.hard_shadow(rgb.shape, rng), rng),
    "blur": lambda rgb, rng: light.expose(light.motion_blur(rgb, 7, rng.uniform(0, np.pi)), 0.1, rng),
    "infrared": lambda rgb, rng: light.monochrome(light.expose(rgb, 0.3, rng), rng),
}


def relight(rgb: Image, condition: str, seed: int) -> Image:
    """One of `EXPOSURES` or `NIGHT`. In the dark, photons are counted one by one, and the sensor adds its noise."""
    if condition in NIGHT:
        return NIGHT[condition](rgb, np.random.default_rng(seed))
    linear = ((np.arange(256) / 255) ** GAMMA * EXPOSURES[condition])[rgb[..., ::-1]]  # Noise is drawn in BGR order.
    if condition == "dark":
        rng = np.random.default_rng(seed)
        linear = (rng.poisson(linear * FULL_WELL) + rng.normal(0, READ_NOISE, linear.shape)) / FULL_WELL
    return np.rint(255 * linear.clip(0, 1) ** (1 / GAMMA)).astype(np.uint8)[..., ::-1].copy()
