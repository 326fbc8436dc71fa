"""What a segmenter hands to the wire geometry."""

from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Floats, Image, Mask
from .region import Region
from .result import Damage

MAX_DAMAGE_REGIONS = 100
EDGE, LEVELS_PER_LOGIT = 127.5, 16


@dataclass(frozen=True, eq=False)
class Segmentation:
    wire: Mask
    """H×W, all wires merged."""
    field: Image | None = None
    """H×W uint8: `EDGE` + `LEVELS_PER_LOGIT` × the logit. It places an edge to a fraction of a pixel."""
    insulated: Floats | None = None
    """Logits that a wire at that place is insulated. Spans the image at a lower resolution."""
    damage: tuple[Damage, ...] = ()
    """Damage to report, in 2D only. It is placed on a wire if it is also a keep-out or suspected."""
    keep_out: tuple[Damage, ...] | None = None
    """Damage that a target must avoid, if that differs from `damage`: what is reported must not move the arm."""
    suspected: tuple[Damage, ...] = ()
    """Too weak to report, but a target avoids it where it lies on a wire with depth."""


def damage_regions(mask: Mask) -> tuple[Damage, ...]:
    """Each patch of the mask as one damage. Specks are grouped ever more widely until their number is manageable."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    window = mask[top : top + height, left : left + width]
    rows, columns = np.nonzero(window)
    reach, groups, pixels = 5, np.zeros(0, np.int32), (rows + top) * mask.shape[1] + columns + left
    while len(pixels):
        count, labels = cv2.connectedComponents(cv2.dilate(window.view(np.uint8), np.ones((reach, reach), np.uint8)))
        groups, reach = labels[rows, columns], 2 * reach + 1
        if count <= MAX_DAMAGE_REGIONS:
            break
    found = []
    for group in np.flatnonzero(np.bincount(groups)):
        own = pixels[groups == group]
        rows, columns = np.divmod(own, mask.shape[1])
        box = (float(columns.min()), float(rows.min()), columns.max() + 1.0, rows.max() + 1.0)
        found.append(Damage("damage", 1.0, box, Region(own, (mask.shape[0], mask.shape[1]))))
    return tuple(found)
