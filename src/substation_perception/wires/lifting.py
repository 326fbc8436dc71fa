"""From a traced wire and the depth on it to its axis, its radius and the points that lie on it.

Inverse depth is linear along the image of a straight line and nearly so for a sagging one, and depth cameras
have about the same noise in it at every distance, so all fitting is done in inverse depth.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Indices, Mask
from ..core.geometry import arc_lengths, clipped, cross, dots, evenly, lengths, tangents, unit
from ..core.measurements import Measurements
from .smoothing import MAD_TO_SIGMA, Fit, bin_quantiles, distance_to, fit_spline, median, moving_mean, spline_basis
from .surroundings import background, outline
from .tracing import Trace

BIN_PIXELS, SPAN_BINS = 12.0, 6
MIN_BINS = 5
CORE = 0.75
"""Share of the half-width whose depth is fitted: the rest is too close to the edges."""
MIN_NOISE = 2e-5
FATTENING_PER_NOISE, MAX_USUAL_FATTENING = 500.0, 2.0
_TRIPLES = np.sort(np.random.default_rng(0).random((96, 3)), 1)


@dataclass(frozen=True, eq=False)
class Lift:
    """A wire in the camera's optical frame. Arrays follow the stations of its trace."""

    axis: Floats
    directions: Floats
    arc: Floats
    radius: float
    radii: Floats
    """The radius that the mask's width gives at each station."""
    spanned: Mask
    """From the first measured station to the last. Outside it the axis is a guess, and is not published."""
    measured: Mask
    depth_sigma: Floats
    """Of the fitted depth, in metres."""
    overhang: Floats
    """2×N: pixels by which the wire in the depth reaches beyond each edge of the mask."""
    fattening: float
    """Pixels by which the depth shows each edge farther out than the mask."""
    noise: float
    """Of one measurement, in inverse metres."""
    points: Floats
    point_pixels: Indices
    point_stations: Floats

    @property
    def usual_fattening(self) -> float:
        """That of a sensor with this noise. Flying pixels may hide it."""
        return min(FATTENING_PER_NOISE * self.noise, MAX_USUAL_FATTENING)


class _TooLittleDepthError(Exception):
    pass


class _Evidence:
    """The measured points in a wire's mask, sorted into bins along it."""

    def __init__(self, trace: Trace, measurements: Measurements) -> None:
        self.count = count = len(trace.path)
        self.points, positions, owners = measurements.at(trace.pixels)
        self.bin_count = min(int(count * trace.spacing / max(BIN_PIXELS, 0.3 * trace.width)), count // 2)
        if min(len(self.points), self.bin_count) < MIN_BINS or not trace.clear.any():
            raise _TooLittleDepthError
        self.pixels, self.spans = trace.pixels[owners], self.bin_count // SPAN_BINS
        self.stations, self.offsets = trace.place(positions, (trace.stations[owners] + 0.5).astype(int), 1)
        self.nearest, self.inverse = np.rint(self.stations).astype(int), 1 / self.points[:, 2]
        self._below = np.minimum(self.stations.astype(int), count - 2)
        self._beyond = self.stations - self._below
        self.station_bins = np.arange(count) * self.bin_count // count
        self.bins, widths = self.station_bins[self.nearest], np.maximum(trace.widths, 1)[self.nearest]
        self.across = clipped(2 * self.offsets / widths, -1, 1)
        """From -1 at one edge to 1 at the other."""
        self.basis = spline_basis(evenly(1, count), self.spans)

        self.behind, noise = background(trace, measurements.depth, self.station_bins)
        core = np.flatnonzero((np.abs(self.across) < CORE) & trace.clear[self.nearest])
        # A wire that touches a wall still rises above it by its diameter; paint does not.
        rise = 0.4 * widths[core] / measurements.camera.fx * self.inverse[core] + 3 * noise
        raised = self.inverse[core] > self.behind[self.bins[core]] + rise
        self.core = core[raised]
        """The points that are fitted."""
        self._contradicted = np.bincount(self.bins[core], ~raised, self.bin_count)

    def binned(self, chosen: Indices, values: Floats) -> tuple[Indices, Floats, Floats, Indices]:
        """The bins in which `chosen` points outweigh the background; their places from 0 to 1, means and sizes."""
        bins = self.bins[chosen]
        sizes = np.bincount(bins, minlength=self.bin_count)
        filled = np.flatnonzero(sizes > 0.25 * self._contradicted)
        if len(filled) < MIN_BINS:
            raise _TooLittleDepthError
        places, means = (np.bincount(bins, x[chosen])[filled] / sizes[filled] for x in (self.stations, values))
        return filled, places / (self.count - 1), means, sizes[filled]

    def at_points(self, along: Floats) -> Floats:
        return along[self._below] + self._beyond * (along[1:] - along[:-1])[self._below]


def lift(trace: Trace, measurements: Measurements) -> Lift | None:
    """None if too little of the wire stands out from its background in the depth."""
    try:
        with np.errstate(all="ignore"):
            return _lift(trace, measurements, _Evidence(trace, measurements))
    except _TooLittleDepthError:
        return None


def _lift(trace: Trace, measurements: Measurements, seen: _Evidence) -> Lift:
    camera, core = measurements.camera, seen.core
    rays = camera.rays(trace.path)
    to_edge = trace.normals * trace.widths[:, None] / 2
    edges = camera.rays(np.concatenate([trace.path - to_edge, trace.path + to_edge])).reshape(2, -1, 3)

    # First the surface, from each bin's median. `relief` is what one radius makes in inverse depth.
    filled, places, _, sizes = seen.binned(core, seen.inverse)
    levels = bin_quantiles(seen.bins[core], seen.inverse[core], seen.bin_count)[0]
    noise = _noise(seen.inverse[core] - levels[seen.bins[core]])
    relief, floor = 0.5 * trace.width / camera.fx * median(levels[filled]), 0.3 * levels[filled].min()
    fit, kept = _robust_fit(places, levels[filled], sizes, seen.spans, 3 * noise + relief)
    fitted, shares = np.maximum(seen.basis @ fit.coefficients, floor), evenly(1, seen.count)
    radius, _, sine = _radius(rays / fitted[:, None], edges, trace.clear & (shares >= kept[0]) & (shares <= kept[-1]))

    # Then the axis: each point moves along its ray to where that passes the axis.
    bulge = radius / sine / lengths(rays)
    inverse = 1 / (seen.points[:, 2] + np.sqrt(1 - np.square(seen.across)) * bulge[seen.nearest])
    fitted = 1 / (1 / fitted + 0.9 * bulge)
    for _ in range(2):
        errors = (inverse - seen.at_points(fitted))[core]
        near = errors[np.abs(errors) < 5 * noise + relief]
        if len(near) < MIN_BINS:
            raise _TooLittleDepthError
        bias = median(near)
        noise = _noise(near - bias)
        filled, places, means, sizes = seen.binned(core[np.abs(errors - bias) < 3.5 * noise + 0.3 * relief], inverse)
        fit = fit_spline(spline_basis(places, seen.spans), means, sizes.astype(float))
        fitted = np.maximum(seen.basis @ fit.coefficients, floor)
    axis = rays / fitted[:, None]

    # Near the edges a small error of the mask changes the expected depth by up to a radius.
    matched = np.abs(inverse - seen.at_points(fitted)) < 3.5 * noise + relief * (0.35 + 0.65 * np.square(seen.across))
    matched &= (np.abs(seen.offsets) < trace.widths[seen.nearest] / 2 + 1.5) & (seen.inverse > seen.behind[seen.bins])
    measured = (
        _measured(seen, matched, trace.spacing)
        & (seen.station_bins >= filled[0] - 1)
        & (seen.station_bins <= filled[-1] + 1)
    )
    spanned = np.maximum.accumulate(measured) & np.maximum.accumulate(measured[::-1])[::-1]
    if np.count_nonzero(spanned & trace.clear) < MIN_BINS or not np.isfinite(axis).all():
        raise _TooLittleDepthError
    matched &= spanned[seen.nearest]
    radius, radii, _ = _radius(axis, edges, trace.clear & spanned)
    radii = moving_mean(radii, 3)
    overhang, fattening = outline(trace, measurements.depth, fitted, 4 * noise + 2.5 * relief)
    return Lift(
        axis=axis,
        directions=tangents(axis),
        arc=arc_lengths(axis),
        radius=radius,
        radii=radii,
        spanned=spanned,
        measured=measured,
        # Few bins can fit better than their noise allows by luck.
        depth_sigma=fit.sigma(seen.basis) * max(1, noise / max(fit.noise, 1e-12)) * (1 + 3 / len(filled)) / fitted**2,
        overhang=overhang,
        fattening=fattening,
        noise=noise,
        points=seen.points.compress(matched, 0),
        point_pixels=seen.pixels[matched],
        point_stations=seen.stations[matched],
    )


def _noise(errors: Floats) -> float:
    return max(MAD_TO_SIGMA * median(np.abs(errors)), MIN_NOISE)


def _measured(seen: _Evidence, matched: Mask, spacing: float) -> Mask:
    """The stations that have a matched point close by, in a bin that does not mostly show something else."""
    hits = np.bincount(seen.nearest[matched], minlength=seen.count) > 0
    solid = np.bincount(seen.bins, matched, seen.bin_count) > 0.2 * np.bincount(seen.bins, minlength=seen.bin_count)
    return solid[seen.station_bins] & (distance_to(hits, np.arange(seen.count) * spacing) <= BIN_PIXELS / 3)


def _robust_fit(at: Floats, values: Floats, support: Indices, spans: int, tolerance: float) -> tuple[Fit, Floats]:
    """Start from the parabola that most bins agree with, and let a spline take in those that continue it.

    Also returns the places, from 0 to 1, of the bins that it kept.
    """
    triples = ((_TRIPLES * (len(at) - 2)).astype(int) + np.arange(3)).T[..., None]
    (x0, x1, x2), (y0, y1, y2) = at[triples], values[triples]
    slope = (y1 - y0) / (x1 - x0)
    bend = ((y2 - y1) / (x2 - x1) - slope) / (x2 - x0)
    misses = np.abs(y0 + (at - x0) * (slope + bend * (at - x1)) - values)
    kept = misses[np.minimum(misses, tolerance).sum(1).argmin()] < tolerance
    basis = spline_basis(at, spans)
    for _ in range(6):
        if np.count_nonzero(kept) < MIN_BINS:
            raise _TooLittleDepthError
        fit = fit_spline(basis[kept], values[kept], support[kept].astype(float))
        kept, before = np.abs(basis @ fit.coefficients - values) < tolerance, kept
        if (kept == before).all():
            break
    if np.count_nonzero(kept) < max(MIN_BINS, len(at) / 3):
        raise _TooLittleDepthError
    return fit, at[kept]


def _radius(axis: Floats, edges: Floats, trusted: Mask) -> tuple[float, Floats, Floats]:
    """The radius, the radius at each station, and the sine of the angle between each line of sight and the wire.

    The rays through a wire's two edges graze it, so each passes its axis at one radius.
    """
    direction = tangents(axis)
    radii = np.abs(dots(axis, unit(cross(edges, direction)))).sum(0) / 2
    usable = radii[trusted] if trusted.any() else radii
    # A mean sees through the pixel steps of the width; the median keeps lumps out of it.
    middle = median(usable)
    typical = usable[np.abs(usable - middle) <= 0.35 * middle]
    sine = np.sqrt(np.maximum(1 - np.square(dots(unit(axis), direction)), 0.09))
    return float(typical.mean()) if len(typical) else 0.0, radii, sine
