"""How well tracing separates wires, given a perfect mask."""

import numpy as np

from ..core.arrays import Indices
from ..core.region import Region
from ..wires.tracing import trace_wires
from .overlap import mask_overlap


def recovered_wires(ids: Indices, least_overlap: float = 0.5) -> tuple[int, int]:
    """How many of the instances in H×W `ids` are traced from their merged mask at that IoU, and how many there are."""
    traced = [Region(trace.pixels, ids.shape).to_mask() for trace in trace_wires(ids > 0)]
    best = [max((mask_overlap(ids == key, mask) for mask in traced), default=0.0) for key in np.unique(ids[ids > 0])]
    return sum(overlap >= least_overlap for overlap in best), len(best)
