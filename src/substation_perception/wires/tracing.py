"""Splits a mask into separate, ordered wires."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..core.arrays import Floats, Image, Indices, Mask
from ..core.geometry import arc_lengths, clipped, evenly, interpolated, lengths, pixel_positions, tangents, unit
from ..core.segmentation import EDGE
from .linking import link, split_merged
from .ribbons import Ribbon, find_ribbons, sampled
from .smoothing import fit_spline, median, moving_mean, spline_basis

MAX_WIRES = 64
MIN_LENGTH_PIXELS, MIN_LENGTH_WIDTHS = 14.0, 1.3
PIXELS_PER_SPAN, TURN_PER_SPAN = 70.0, 0.3
MAX_STATIONS = 2000
MIN_OWN_SHARE = 0.35
"""A trace with fewer pixels that no longer wire has claimed is a piece of a junction."""


@dataclass(frozen=True, eq=False)
class Trace:
    """One wire in the image, sampled at evenly spaced stations."""

    path: Floats
    """N×2 pixel positions of the centre line."""
    normals: Floats
    widths: Floats
    """In pixels."""
    clear: Mask
    """Where both edges are seen: not at a crossing, an occlusion, a lump or a tip."""
    scatter: Floats
    """How far, in pixels, the measured centres stray from `path` around each station."""
    pixels: Indices
    """Flat indices of the wire's pixels. Those of a crossing belong to both wires."""
    stations: Floats
    """For each pixel, its place along the path as a fractional index."""
    offsets: Floats
    """For each pixel, its signed distance from the path."""

    @cached_property
    def spacing(self) -> float:
        return float(lengths(self.path[1:] - self.path[:-1]).sum()) / (len(self.path) - 1)

    @cached_property
    def width(self) -> float:
        return median(self.widths)

    def band(self, shape: tuple[int, ...], margin: float) -> Indices:
        """An H×W image that holds 1 + a near station on the wire and within `margin` pixels of it, else 0."""
        canvas = np.zeros(shape, np.uint16)
        stride = max(1, int(max(12.0, self.width / 2) / max(self.spacing, 1e-3)))
        knots = [*range(0, len(self.path) - 1, stride), len(self.path) - 1]
        corners = np.rint(self.path[knots]).astype(int).tolist()
        thickness = np.ceil(self.widths[knots] + 2 * margin).clip(1, 30_000).astype(int).tolist()
        for index in range(len(knots) - 1):
            middle = (knots[index] + knots[index + 1]) // 2
            cv2.line(canvas, corners[index], corners[index + 1], (middle + 1,), thickness[index])
        return canvas

    def place(self, positions: Floats, near: Indices, steps: int = 2) -> tuple[Floats, Floats]:
        """The stations and offsets of N×2 `positions`, given a station near each. One step will do for the nearest."""
        (x, y), (normal_x, normal_y), last = self.path.T, self.normals.T, len(self.path) - 1
        for step in range(steps, 0, -1):
            right, down = positions[:, 0] - x.take(near), positions[:, 1] - y.take(near)
            cosine, sine = normal_x.take(near), normal_y.take(near)
            stations = clipped(near + (right * sine - down * cosine) / max(self.spacing, 1e-3), 0, last)
            near = (stations + 0.5).astype(int) if step > 1 else near
        return stations, right * cosine + down * sine


def trace_wires(mask: Mask, field: Image | None = None, depth: Floats | None = None) -> list[Trace]:
    """Longest first. Specks and blobs, which have no two edges running side by side, are left out."""
    pixels = np.flatnonzero(mask)
    if not len(pixels):
        return []
    field = mask.view(np.uint8) * np.uint8(255) if field is None else field.copy()
    chains = link(split_merged(find_ribbons(mask, field)), field, depth)
    chains.sort(key=lambda chain: -sum(ribbon.length for ribbon in chain))
    positions, claimed = pixel_positions(pixels, mask.shape[1]), np.zeros(len(pixels), bool)
    traces, nearest = [], []
    for chain in chains[:MAX_WIRES]:
        trace = _smoothed(chain, field)
        if trace is None:
            continue
        near = trace.band(mask.shape, 1.0 + 0.1 * trace.width).ravel()[pixels].astype(int) - 1
        own = near >= 0
        if np.count_nonzero(own & ~claimed) > MIN_OWN_SHARE * np.count_nonzero(own):
            claimed |= own
            traces.append(trace)
            nearest.append(near)
    _adopt(np.flatnonzero(~claimed), positions, traces, nearest)
    for index, (trace, near) in enumerate(zip(traces, nearest, strict=True)):
        own = np.flatnonzero(near >= 0)
        stations, offsets = trace.place(positions.take(own, 0), near[own])
        traces[index] = replace(trace, pixels=pixels[own], stations=stations, offsets=offsets)
    return traces


def _smoothed(chain: list[Ribbon], field: Image) -> Trace | None:
    width = median(np.concatenate([ribbon.widths for ribbon in chain]))
    chain = [*_tip(chain[0][::-1], field, width, -1), *chain, *_tip(chain[-1], field, width, 1)]
    centres, widths = np.vstack([part.centres for part in chain]), np.concatenate([part.widths for part in chain])
    seen = np.concatenate([np.full(len(part.widths), not part.shared) for part in chain])
    # Arc length along the raw centres would count their jitter.
    rough = centres.copy()
    rough[1:-1] = (centres[:-2] + centres[1:-1] + centres[2:]) / 3
    arc = arc_lengths(rough)
    if arc[-1] < max(MIN_LENGTH_PIXELS, MIN_LENGTH_WIDTHS * width) or len(arc) < 5:
        return None
    coarse = interpolated(evenly(arc[-1], int(arc[-1] / max(16.0, 1.5 * width)) + 3), arc, rough)
    headings = unit(coarse[1:] - coarse[:-1])
    turns = lengths(headings[1:] - headings[:-1])
    spans = round(max(arc[-1] / max(PIXELS_PER_SPAN, 3 * width), len(turns) * (turns.max() - 0.08) / TURN_PER_SPAN))
    spans = min(spans, len(arc) // 3)
    basis, weights = spline_basis(arc / arc[-1], spans), np.where(seen, 1.0, 0.1)
    fit = fit_spline(basis, centres, weights)
    fitted = basis @ fit.coefficients
    aside = centres - fitted
    heading = tangents(fitted)
    aside = aside[:, 0] * heading[:, 1] - aside[:, 1] * heading[:, 0]

    count = min(MAX_STATIONS, max(5, round(arc[-1] / max(3.0, width / 8)) + 1))
    at = evenly(arc[-1], count)
    path = spline_basis(at / arc[-1], spans) @ fit.coefficients
    scatter = np.interp(at, arc, np.abs(moving_mean(aside * seen, 5)))
    widths = np.interp(at, arc, moving_mean(widths, 3))
    empty = np.empty(0)
    normals = tangents(path)[:, ::-1] * (-1, 1)
    return Trace(path, normals, widths, np.interp(at, arc, seen) > 0.75, scatter, empty, empty, empty)


def _tip(ribbon: Ribbon, field: Image, width: float, order: int) -> list[Ribbon]:
    """The way on from the ribbon's last point to where the mask ends; `order` -1 reverses it."""
    heading = unit(ribbon.centres[-1] - ribbon.centres[-min(len(ribbon.widths), 7)])
    ahead = ribbon.centres[-1] + heading * np.arange(1, 6)[:, None] * (0.4 * width + 1.5)
    count = int(np.append(sampled(field, ahead[None])[0] > EDGE, False).argmin())
    return [Ribbon(ahead[:count][::order], np.full(count, ribbon.widths[-1]), True)] if count else []


def _adopt(strays: Indices, positions: Floats, traces: list[Trace], nearest: list[Indices]) -> None:
    """Give the pixels that lie just outside every band to the nearest wire."""
    if not traces or not len(strays):
        return
    stations = np.vstack([[[index, station] for station in range(0, len(t.path), 3)] for index, t in enumerate(traces)])
    paths = np.vstack([trace.path[::3] for trace in traces]).astype(np.float32)
    reach = np.concatenate([1.5 * trace.widths[::3] + 6 for trace in traces])
    distances, best = cv2.batchDistance(positions[strays].astype(np.float32), paths, cv2.CV_32F, K=1)
    close = distances[:, 0] < reach[best[:, 0]]
    strays, owners = strays[close], stations[best[close, 0]]
    for index, near in enumerate(nearest):
        near[strays[owners[:, 0] == index]] = owners[owners[:, 0] == index, 1]
