"""What a segmenter hands to the wire geometry."""

from dataclasses import dataclass

from .arrays import Floats, Mask
from .result import Damage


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
