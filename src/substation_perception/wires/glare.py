"""Where a wire and its background are both overexposed, its edge is not in the image. The depth still has it."""

from dataclasses import replace

import numpy as np

from ..core.arrays import Floats, Image, Mask
from ..core.geometry import pixel_positions
from ..core.measurements import Measurements
from .lifting import Lift, lift
from .smoothing import moving_mean
from .tracing import Trace

CLIPPED_LEVEL, BESIDE_PIXELS, REACH_STATIONS = 245, 2.0, 12
LOST_RIM_PIXELS = 1.0
"""A depth camera's outermost pixels are missing or flying, so its outline ends this far inside its fattened edge."""
MIN_MOVE_PIXELS = 1.25
"""The depth's outline is no more exact than this."""
SAME_FATTENING = 0.25
_SIDES = np.array([[-1.0], [1.0]])


def washed_out(trace: Trace, rgb: Image) -> Mask:
    """2×N: for each edge and station, whether what lies beside it is clipped in two channels or more."""
    beside = trace.path + (_SIDES * (trace.widths / 2 + BESIDE_PIXELS))[..., None] * trace.normals
    x, y = np.rint(beside).astype(int).transpose(2, 0, 1)
    clipped = (rgb[y.clip(0, rgb.shape[0] - 1), x.clip(0, rgb.shape[1] - 1)] >= CLIPPED_LEVEL).sum(2) >= 2
    return np.array([moving_mean(side, REACH_STATIONS) > 0.5 for side in clipped]) if clipped.any() else clipped


def completed(trace: Trace, washed: Mask, measurements: Measurements) -> tuple[Trace, Lift | None]:
    """The trace with its washed-out edges where the depth has them, and its lift."""
    whole, lifted = trace, lift(trace, measurements)
    if lifted is None or not washed.any():
        return whole, lifted
    overhang = lifted.overhang
    for _ in range(2):  # Half a wire fits its round profile badly, so the first lift overrates the sensor's noise.
        assumed = lifted.usual_fattening
        if redrawn := _redrawn(trace, overhang, assumed, washed, measurements.depth.shape):
            whole, lifted = redrawn, lift(redrawn, measurements)
        if lifted is None or abs(lifted.usual_fattening - assumed) < SAME_FATTENING:
            break
    return whole, lifted


def _redrawn(trace: Trace, overhang: Floats, fattening: float, washed: Mask, shape: tuple[int, ...]) -> Trace | None:
    """None if mask and depth agree.

    An overhang that both edges share is the sensor's doing, and moves neither: a dark wire against a white sky
    keeps its width.
    """
    usual = np.clip(fattening - LOST_RIM_PIXELS, overhang.min(0), overhang.max(0))
    moves = np.array([moving_mean(side, REACH_STATIONS) for side in (overhang - usual) * washed])
    if np.abs(moves).max() < MIN_MOVE_PIXELS:
        return None
    path = trace.path + (moves[1] - moves[0])[:, None] / 2 * trace.normals
    moved = replace(trace, path=path, widths=np.maximum(trace.widths + moves.sum(0), 1))
    band = moved.band(shape, 1).ravel()
    pixels = np.flatnonzero(band > 0)
    stations, offsets = moved.place(pixel_positions(pixels, shape[1]), band[pixels].astype(int) - 1)
    inside = np.abs(offsets) <= moved.widths[np.rint(stations).astype(int)] / 2
    inside &= (stations > 0) & (stations < len(path) - 1)
    if not inside.any():
        return None
    return replace(moved, pixels=pixels[inside], stations=stations[inside], offsets=offsets[inside])
