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
        mask = np.zeros(self.shape, np.uint8, order="F")
        mask[np.divmod(self.pixels, self.shape[1])] = 1
        return {"size": list(self.shape), "counts": coco.encode(mask)["counts"].decode()}
