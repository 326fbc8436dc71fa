"""What the depth shows beside a wire's mask."""

import cv2
import numpy as np

from ..core.arrays import Floats, Indices
from .ribbons import profiles
from .smoothing import MAD_TO_SIGMA, bin_quantiles, distance_to, median
from .tracing import Trace

FLANK_OFFSETS = np.array([4.0, 5, 6, 7, 9, 11, 14, 19, 26])
"""Pixels beyond each edge at which the background is read, clear of a stereo camera's fattened edges."""
FLANK_REACH_BINS = 8
OUTLINE_MARGIN, OUTLINE_STATIONS, MIN_OUTLINE_ROWS = 11.0, 24, 8
OUTLINE_QUANTILE = 0.66
"""Holes in the depth only ever pull its outline inwards."""
OUTLINE_PROBES = np.linspace(-1, 1, 45)


def background(trace: Trace, depth: Floats, station_bins: Indices) -> tuple[Floats, float]:
    """The inverse depth of the nearer side of the wire in each bin, 0 for open sky, and the sensor's noise there."""
    count, sides, spreads = int(station_bins[-1]) + 1, [], [np.zeros(0)]
    to_edge, offsets = trace.normals * trace.widths[:, None] / 2, FLANK_OFFSETS * _scale(depth)
    for side in (-1, 1):
        values = profiles(depth, trace.path + side * to_edge, trace.normals, side * offsets, cv2.INTER_NEAREST).ravel()
        known = ((values > 0) & (values < np.inf)).nonzero()[0]
        bins, inverse = station_bins[known // len(offsets)], 1 / values[known].astype(float)
        level, sizes = bin_quantiles(bins, inverse, count)
        spreads.append(np.abs(inverse - level[bins])[sizes[bins] > 4])
        known = np.flatnonzero(sizes)
        if len(known):
            level = np.interp(np.arange(count), known, level[known])
        sides.append(level * (distance_to(sizes > 0, np.arange(count)) <= FLANK_REACH_BINS))
    spread = np.concatenate(spreads)
    return np.maximum(*sides), MAD_TO_SIGMA * median(spread) if len(spread) else 0.0


def outline(trace: Trace, depth: Floats, inverse: Floats, tolerance: float) -> tuple[Floats, float]:
    """How the wire's outline in the depth differs from its mask, in pixels, given its `inverse` depth at each station.

    First how far it reaches beyond each edge at each station, 2×N: the edges differ where glare hides one side of
    the wire, or where colour and depth are badly registered. Then how much the sensor fattens both.
    """
    reach = trace.widths / 2 + OUTLINE_MARGIN * _scale(depth)
    probed = profiles(depth, trace.path, trace.normals * reach[:, None], OUTLINE_PROBES, cv2.INTER_NEAREST, np.nan)
    on_wire = np.abs(1 / probed - inverse.astype(np.float32)[:, None]) < tolerance
    rows = np.flatnonzero(on_wire.any(1) & ~on_wire[:, 0] & ~on_wire[:, -1] & trace.clear)
    edges = [(-reach * OUTLINE_PROBES[on_wire[:, ::side].argmax(1)] - trace.widths / 2)[rows] for side in (1, -1)]
    count, positive = len(inverse) // OUTLINE_STATIONS + 1, 2 * float(reach.max())
    overhang = np.zeros((2, len(inverse)))
    for side, edge in zip(overhang, edges, strict=True):
        levels, sizes = bin_quantiles(rows // OUTLINE_STATIONS, edge + positive, count, OUTLINE_QUANTILE)
        known = np.flatnonzero(sizes >= MIN_OUTLINE_ROWS)
        if not len(known):
            return overhang, 0.0
        side[:] = np.interp(np.arange(len(inverse)), (known + 0.5) * OUTLINE_STATIONS, levels[known] - positive)
    # Only what both sides share: something that lies along one side is an obstacle.
    return overhang, max(0.0, median(np.minimum(*edges)))


def _scale(depth: Floats) -> float:
    """A depth camera's artefacts cover more pixels of a larger image."""
    return max(1.0, max(depth.shape) / 1280)
