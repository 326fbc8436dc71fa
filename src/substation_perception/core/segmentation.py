"""What a segmenter hands to the wire geometry."""

from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Floats, Mask
from .region import Region
from .result import Damage

MAX_DAMAGE_REGIONS = 100


@dataclass(frozen=True, eq=False)
class Segmentation:
    wire: Mask
    """H×W, all wires merged."""
    logits: Floats | None = None
    """H×W float32, positive exactly on `wire`. Its zero crossing places an edge to a fraction of a pixel."""
    insulated: Floats | None = None
    """Logits that a wire at that place is insulated. Spans the image at a lower resolution."""
    damage: tuple[Damage, ...] = ()
    """Damage to report, in 2D only."""
    keep_out: tuple[Damage, ...] | None = None
    """Damage that a target must avoid, if that differs from `damage`: what is reported must not move the arm."""
    suspected: tuple[Damage, ...] = ()
    """Too weak to report, but a target avoids it where it lies on a wire with depth."""


def damage_regions(mask: Mask) -> tuple[Damage, ...]:
    """Each patch of the mask as one damage. Specks are grouped ever more widely until their number is manageable."""
    reach, groups = 5, np.zeros(0, np.int32)
    pixels = np.flatnonzero(mask)
    while len(pixels):
        count, labels = cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), np.ones((reach, reach), np.uint8)))
        groups, reach = labels.ravel()[pixels], 2 * reach + 1
        if count <= MAX_DAMAGE_REGIONS:
            break
    found = []
    for group in np.unique(groups):
        own = pixels[groups == group]
        rows, columns = np.divmod(own, mask.shape[1])
        box = (float(columns.min()), float(rows.min()), columns.max() + 1.0, rows.max() + 1.0)
        found.append(Damage("damage", 1.0, box, Region(own, (mask.shape[0], mask.shape[1]))))
    return tuple(found)
