"""One labelled image, and a split of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco

from ..core.arrays import Floats, Indices, Mask
from ..core.errors import InputError
from ..core.result import Detection
from ..io.images import decode_file

MASK_FOLDERS = ("masks", "insulation_masks", "damage_masks")
"""Beside `images`, in the order of the wire network's mask outputs."""
SPLIT_NAMES = {"val": ("val", "valid", "validation")}
MaskSource = Path | tuple[dict[str, Any], ...]
"""A picture of ids, or one compressed run-length encoding for each instance."""


@dataclass(frozen=True, eq=False)
class Example:
    image: Path
    boxes: Floats
    """N×4 corners, as shares of the image's width and height."""
    labels: tuple[str, ...]
    masks: tuple[MaskSource | None, ...] = (None, None, None)
    """One for each of `MASK_FOLDERS`; None where the dataset does not label that."""

    def detections(self, shape: tuple[int, ...]) -> tuple[Detection, ...]:
        """The boxes in pixels of an image of that shape."""
        corners = (self.boxes * (shape[1::-1] * 2)).tolist()
        return tuple(Detection(label, 1.0, tuple(box)) for label, box in zip(self.labels, corners, strict=True))


@dataclass(frozen=True)
class Split:
    examples: tuple[Example, ...]
    classes: tuple[str, ...]
    """The box classes that the dataset labels. It says nothing about any other."""
    model_labelled: bool = False
    """The labels are a model's proposals that nobody has corrected."""


def read_ids(source: MaskSource, shape: tuple[int, ...]) -> Indices:
    """H×W: 0 where a mask picture is black or transparent, and elsewhere one number for each instance."""
    if not isinstance(source, Path):
        ids = np.zeros(shape[:2], np.int32)
        for number, encoded in enumerate(source, 1):
            if tuple(encoded["size"]) != ids.shape:
                raise InputError(
                    f"a mask is {encoded['size'][1]}×{encoded['size'][0]}, but its image is {shape[1]}×{shape[0]}"
                )
            ids[coco.decode(encoded) > 0] = number
        return ids
    picture = decode_file(source, cv2.IMREAD_UNCHANGED)
    if picture.shape[:2] != shape[:2]:
        raise InputError(f"{source} is {picture.shape[1]}×{picture.shape[0]}, but its image is {shape[1]}×{shape[0]}")
    if picture.ndim == 2:
        return picture
    return (picture[..., :3] @ np.array([1, 1 << 16, 1 << 32])) * picture[..., 3:].all(2)


def read_mask(source: MaskSource, shape: tuple[int, ...]) -> Mask:
    return read_ids(source, shape) > 0


def share_out(examples: list[Example], split: str, origin: Path) -> tuple[Example, ...]:
    """For a dataset without splits: the last fifth is `val`, since neighbouring frames of a video are too alike."""
    cut = len(examples) - max(1, len(examples) // 5)
    if split not in ("train", "val", "all") or (split != "all" and cut < 1):
        raise InputError(f"{origin} has no splits and {len(examples)} images, so it has no `{split}` split")
    return tuple({"train": examples[:cut], "val": examples[cut:], "all": examples}[split])
