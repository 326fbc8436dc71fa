"""One labelled image, and a split of them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..core.arrays import Floats, Mask
from ..core.errors import InputError
from ..io.images import decode_file

MASK_FOLDERS = ("masks", "insulation_masks", "damage_masks")
"""Beside `images`, in the order of the wire network's mask outputs."""


@dataclass(frozen=True, eq=False)
class Example:
    image: Path
    boxes: Floats
    """N×4 corners, as shares of the image's width and height."""
    labels: tuple[str, ...]
    masks: tuple[Path | None, ...] = (None, None, None)
    """One for each of `MASK_FOLDERS`; None where the dataset does not label that."""


@dataclass(frozen=True)
class Split:
    examples: tuple[Example, ...]
    classes: tuple[str, ...]
    """The classes that the dataset labels. It says nothing about any other."""


def read_mask(path: Path, shape: tuple[int, ...]) -> Mask:
    """True wherever the picture is neither black nor transparent."""
    picture = decode_file(path, cv2.IMREAD_UNCHANGED)
    if picture.shape[:2] != shape[:2]:
        raise InputError(f"{path} is {picture.shape[1]}×{picture.shape[0]}, but its image is {shape[1]}×{shape[0]}")
    if picture.ndim == 2:
        return picture > 0
    return np.asarray(picture[..., :3].any(2) & picture[..., 3:].all(2))
