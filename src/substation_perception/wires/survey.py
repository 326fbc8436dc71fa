"""Everything that one frame says about its wires, in the camera's optical frame."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..core.arrays import Floats, Image, Indices, Mask
from ..core.frame import Frame
from ..core.geometry import pixel_positions, squared_distances, unit
from ..core.measurements import Measurements, measurements_of
from ..core.refusal import Refusal
from ..core.result import Damage, Surface
from ..core.segmentation import EDGE, LEVELS_PER_LOGIT, Segmentation
from .glare import completed, washed_out
from .lifting import Lift
from .ribbons import sampled
from .smoothing import median, moving_mean
from .tracing import Trace, trace_wires

BARE_BELOW, INSULATED_ABOVE, STRIPPED_BELOW = 0.4, 0.55, 0.1
INSULATION_REACH_PIXELS = 20
FRINGE_PIXELS = 4.0
"""How far flying pixels reach beyond a wire's outline in the depth."""
GIVEN_EDGE_SIGMA, SEGMENTED_EDGE_SIGMA = 0.1, 0.3
"""Pixels of error in a mask's centre line that averaging along the wire does not remove."""
NETWORK_PIXELS = 640


@dataclass(frozen=True, eq=False)
class SeenWire:
    trace: Trace
    lift: Lift | None
    score: float
    surface: Surface
    insulated: Mask
    """For each station."""
    washed_out: Mask
    """2×N: where glare may hide each edge."""
    shape: tuple[int, ...]

    @cached_property
    def fringe(self) -> Indices:
        """As `Trace.band`, flat, out to where the wire may disturb the depth."""
        margin = FRINGE_PIXELS * max(1.0, max(self.shape) / 960) + (self.lift.fattening if self.lift else 0.0)
        return self.trace.band(self.shape, margin).ravel()


@dataclass(frozen=True, eq=False)
class SeenDamage:
    damage: Damage
    wire: int | None
    """The index of the wire that it is on."""
    stretches: dict[int, tuple[int, int]]
    """The first and last station that it covers on each wire that it touches."""


@dataclass(frozen=True, eq=False)
class Outlines:
    """The stations of all wires together, each with the index of its wire: points where there is depth, else rays."""

    points: Floats
    radii: Floats
    point_owners: Indices
    rays: Floats
    ray_owners: Indices


@dataclass(frozen=True, eq=False)
class Survey:
    frame: Frame
    wires: list[SeenWire]
    reported: list[SeenDamage]
    keep_out: list[SeenDamage]
    suspected: list[SeenDamage]
    measurements: Measurements | None
    no_3d: Refusal | None
    to_fixed: Floats
    edge_sigma: float

    @cached_property
    def outlines(self) -> Outlines:
        lifts = [(index, wire.lift) for index, wire in enumerate(self.wires) if wire.lift]
        axes = [np.empty((0, 3)), *(lift.axis[lift.spanned] for _, lift in lifts)]
        counts = [len(axis) for axis in axes[1:]]
        paths = [wire.trace.path[~wire.lift.spanned] if wire.lift else wire.trace.path for wire in self.wires]
        assert self.frame.camera is not None
        return Outlines(
            np.concatenate(axes),
            np.repeat([lift.radius for _, lift in lifts], counts),
            np.repeat([index for index, _ in lifts], counts),
            np.nan_to_num(unit(self.frame.camera.rays(np.concatenate(paths)))),
            np.repeat(np.arange(len(paths)), [len(path) for path in paths]),
        )


def survey(segmentation: Segmentation, frame: Frame) -> Survey:
    measurements, no_3d = measurements_of(frame)
    traces = trace_wires(segmentation.wire, segmentation.field, measurements.depth if measurements else None)
    wires = [_seen(trace, segmentation, measurements, frame.rgb) for trace in traces]
    keep_out = segmentation.damage if segmentation.keep_out is None else segmentation.keep_out
    placed = {damage: _place(damage, wires) for damage in {*keep_out, *segmentation.suspected}}
    suspected = [placed[damage] for damage in segmentation.suspected]
    shrink = max(1.0, max(segmentation.wire.shape) / NETWORK_PIXELS)
    return Survey(
        frame,
        wires,
        [placed.get(damage) or SeenDamage(damage, None, {}) for damage in segmentation.damage],
        [placed[damage] for damage in keep_out],
        [seen for seen in suspected if seen.wire is not None and wires[seen.wire].lift is not None],
        measurements,
        no_3d,
        np.eye(4) if frame.camera_to_fixed is None else frame.camera_to_fixed,
        GIVEN_EDGE_SIGMA if segmentation.field is None else SEGMENTED_EDGE_SIGMA * shrink,
    )


def _seen(trace: Trace, segmentation: Segmentation, measurements: Measurements | None, rgb: Image) -> SeenWire:
    shape, score = segmentation.wire.shape, 1.0
    if segmentation.field is not None:
        # Along the centre line: the edges, where every wire is doubtful, would count against a thin one.
        levels = sampled(segmentation.field, trace.path[None])[0]
        score = median(_sigmoid((levels - EDGE) / LEVELS_PER_LOGIT))
    surface: Surface = "unknown"
    insulated = np.zeros(len(trace.path), bool)
    if segmentation.insulated is not None:
        scale = np.divide(segmentation.insulated.shape, shape)[::-1]
        limit = np.subtract(segmentation.insulated.shape[::-1], 1)
        places = ((trace.path + 0.5) * scale - 0.5).clip(0, limit)
        chance = _sigmoid(sampled(segmentation.insulated, places[None], cv2.INTER_LINEAR)[0])
        overall = chance[trace.clear].mean() if trace.clear.any() else chance.mean()
        surface = "bare" if overall < BARE_BELOW else "insulated" if overall > INSULATED_ABOVE else "unknown"
        local = moving_mean(chance, round(INSULATION_REACH_PIXELS / max(trace.spacing, 1)))
        insulated = local > (STRIPPED_BELOW if surface == "insulated" else 0.5)
    washed = washed_out(trace, rgb)
    trace, lifted = completed(trace, washed, measurements) if measurements else (trace, None)
    return SeenWire(trace, lifted, score, surface, insulated, washed, shape)


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _place(damage: Damage, wires: list[SeenWire]) -> SeenDamage:
    """Damage belongs to the wire with most pixels in its mask, or else to the nearest that its box touches."""
    left, top, right, bottom = damage.box
    pixels = damage.region.pixels
    stretches, ranks = {}, {}
    for index, trace in enumerate(wire.trace for wire in wires):
        x, y = trace.path.T
        outside = np.maximum(np.maximum(left - x, x - right), np.maximum(top - y, y - bottom)) - trace.widths / 2
        touched = np.flatnonzero(outside < 3)
        if len(touched) and len(pixels):
            positions = pixel_positions(pixels[:: len(pixels) // 150 + 1], damage.region.shape[1])
            near = touched[squared_distances(positions, trace.path[touched]).argmin(1)]
            stations, offsets = trace.place(positions, near, 1)
            stretches[index] = (int(stations.min()), int(np.ceil(stations.max())))
            ranks[index] = (np.count_nonzero(np.abs(offsets) <= trace.widths[near] / 2), -np.abs(offsets).mean())
    return SeenDamage(damage, max(ranks, key=lambda index: ranks[index], default=None), stretches)
