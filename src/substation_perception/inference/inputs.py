"""From an image to a network's inputs, the same in training and in use."""

import cv2
import numpy as np

from ..core.arrays import Floats, Image
from ..lighting.normalization import ainm, standardize
from ..lighting.retinex import Retinex, halved, msrcr
from .manifest import SIZE_STEP, Architecture


def network_size(width: int, height: int, longest: int, enlarge: bool) -> tuple[int, int]:
    """The nearest size that the network takes. The image is stretched to it, so there is no padding."""
    scale = longest / max(width, height)
    if not enlarge:
        scale = min(scale, 1.0)
    columns, rows = (max(2, round(side * scale / SIZE_STEP)) for side in (width, height))
    return columns * SIZE_STEP, rows * SIZE_STEP


def resized(rgb: Image, size: tuple[int, int]) -> Image:
    """Resize without losing thin lines: bilinear sampling skips pixels beyond a factor of two."""
    while rgb.shape[1] >= 2 * size[0] and rgb.shape[0] >= 2 * size[1]:
        rgb = halved(rgb)
    return rgb if rgb.shape[1::-1] == size else cv2.resize(rgb, size)


def wire_inputs(rgb: Image, lux: float, strength: float) -> dict[str, Floats]:
    thumbnail = halved(halved(rgb))
    image = msrcr(rgb, thumbnail, Retinex.for_lux(lux), strength) if strength else rgb
    return {"image": image[None], "thumbnail": thumbnail[None], "strength": np.array([strength], np.float32)}


def hazard_inputs(rgb: Image, architecture: Architecture) -> dict[str, Floats]:
    return {"image": (ainm if architecture.ainm else standardize)(rgb)[None]}
