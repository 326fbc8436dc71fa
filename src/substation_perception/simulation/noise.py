"""Smooth random patterns."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats

TILE = 256
CELL = 8


def smooth_noise(shape: tuple[int, ...], cell: float | tuple[float, float], rng: Generator) -> Floats:
    """An H×W field of about unit variance whose features are `cell` pixels across (down, across)."""
    rows, columns = (np.divide(shape[:2], cell) + 2).astype(int)
    coarse = rng.standard_normal((rows, columns), np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)


@cache
def _tile() -> Floats:
    rng = np.random.default_rng(0)
    return 0.9 * smooth_noise((TILE, TILE), CELL, rng) + 0.5 * smooth_noise((TILE, TILE), CELL / 3, rng)


def surface_noise(u: Floats, v: Floats, rng: Generator) -> Floats:
    """Noise with features one unit across, fixed to a surface's own coordinates."""
    rows, columns = ((values * CELL + rng.uniform(0, TILE)).astype(int) % TILE for values in (u, v))
    return _tile()[rows, columns]
