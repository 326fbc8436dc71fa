"""A set of pixels, kept sparse because wires cover little of an image."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools import mask as coco

from .arrays import Indices, Mask


@dataclass(frozen=True, eq=False)
class Region:
    pixels: Indices
    """Row-major flat indices into an image of `shape`."""
    shape: tuple[int, int]

    @classmethod
    def from_mask(cls, mask: Mask) -> "Region":
        return cls(np.flatnonzero(mask), (mask.shape[0], mask.shape[1]))

    def to_mask(self) -> Mask:
        mask = np.zeros(self.shape, bool)
        mask.ravel()[self.pixels] = True
        return mask

    def to_rle(self) -> dict[str, Any]:
        """The compressed COCO run-length encoding."""
        height, width = self.shape
        rows, columns = np.divmod(self.pixels.astype(np.int64), width)
        order = np.concatenate([[-2], np.sort(columns * height + rows), [height * width + 1]])
        gaps = (order[1:] - order[:-1] > 1).nonzero()[0]
        limits = np.empty(2 * len(gaps), np.int64)
        limits[::2], limits[1::2] = order[gaps] + 1, order[gaps + 1]
        limits[0], limits[-1] = 0, height * width
        runs = limits[1:] - limits[:-1]
        plain = {"size": [height, width], "counts": runs if runs[-1] else runs[:-1]}
        return {"size": [height, width], "counts": coco.frPyObjects(plain, height, width)["counts"].decode()}
