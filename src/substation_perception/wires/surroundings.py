"""What the depth shows beside a wire's mask."""

import cv2
import numpy as np

from ..core.arrays import Floats, Indices
from .ribbons import sampled
from .smoothing import MAD_TO_SIGMA, bin_medians, distance_to, median
from .tracing import Trace

FLANK_OFFSETS = np.array([4.0, 5, 6, 7, 9, 11, 14, 19, 26])
"""Pixels beyond each edge at which the background is read, clear of a stereo camera's fattened edges."""
FLANK_REACH_BINS = 8
OUTLINE_MARGIN, OUTLINE_PROBES, OUTLINE_STATIONS, MIN_OUTLINE_ROWS = 7.0, 33, 24, 8


def background(trace: Trace, depth: Floats, station_bins: Indices) -> tuple[Floats, float]:
    """The inverse depth of the nearer side of the wire in each bin, 0 for open sky, and the sensor's noise there."""
    count, sides, spreads = int(station_bins[-1]) + 1, [], [np.zeros(0)]
    reach = (trace.widths[:, None] / 2 + FLANK_OFFSETS * max(1.0, depth.shape[1] / 1280))[..., None] * trace.normals[
        :, None
    ]
    for side in (-1, 1):
        values = sampled(depth, trace.path[:, None] + side * reach, cv2.INTER_NEAREST, np.nan)
        rows, columns = np.nonzero((values > 0) & (values < np.inf))
        bins, inverse = station_bins[rows], 1 / values[rows, columns].astype(float)
        level, sizes = bin_medians(bins, inverse, count)
        spreads.append(np.abs(inverse - level[bins])[sizes[bins] > 4])
        known = np.flatnonzero(sizes)
        if len(known):
            level = np.interp(np.arange(count), known, level[known])
        sides.append(level * (distance_to(sizes > 0, np.arange(count)) <= FLANK_REACH_BINS))
    spread = np.concatenate(spreads)
    return np.maximum(*sides), MAD_TO_SIGMA * median(spread) if len(spread) else 0.0


def depth_shift(trace: Trace, depth: Floats, inverse: Floats, tolerance: float) -> Floats:
    """How many pixels to the side of the mask the depth shows the wire, given its `inverse` depth at each station.

    The two differ where glare hides one side of the wire, or where colour and depth are badly registered.
    """
    offsets = np.outer(trace.widths / 2 + OUTLINE_MARGIN, np.linspace(-1, 1, OUTLINE_PROBES))
    values = sampled(
        depth, trace.path[:, None] + offsets[..., None] * trace.normals[:, None], cv2.INTER_NEAREST, np.nan
    )
    on_wire = np.abs(1 / values - inverse[:, None]) < tolerance
    rows = np.flatnonzero(on_wire.any(1) & ~on_wire[:, 0] & ~on_wire[:, -1] & trace.clear)
    middles = (offsets[rows, on_wire[rows].argmax(1)] - offsets[rows, on_wire[rows, ::-1].argmax(1)]) / 2
    count, lift = len(inverse) // OUTLINE_STATIONS + 1, float(offsets.max())
    levels, sizes = bin_medians(rows // OUTLINE_STATIONS, middles + lift, count)
    known = np.flatnonzero(sizes >= MIN_OUTLINE_ROWS)
    if not len(known):
        return np.zeros(len(inverse))
    return np.interp(np.arange(len(inverse)), (known + 0.5) * OUTLINE_STATIONS, levels[known] - lift)
