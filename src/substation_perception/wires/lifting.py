"""From a traced wire and the depth on it to its axis, its radius and the points that lie on it.

Inverse depth is linear along the image of a straight line and nearly so for a sagging one, and depth cameras
have about the same noise in it at every distance, so all fitting is done in inverse depth.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ..core.arrays import Floats, Indices, Mask
from ..core.geometry import arc_lengths, lengths, tangents, unit
from ..core.measurements import Measurements
from .ribbons import sampled
from .smoothing import Fit, distance_to, fit_spline, median, moving_mean, spline_basis
from .tracing import Trace

BIN_PIXELS, SPAN_BINS = 12.0, 6
MIN_BINS = 5
CORE = 0.75
"""Share of the half-width whose depth is fitted: the rest is too close to the edges."""
FLANK_OFFSETS = np.array([4.0, 5, 6, 7, 9, 11, 13])
"""Pixels beyond each edge at which the background is read, clear of a stereo camera's fattened edges."""
FLANK_REACH_BINS = 8
MAD_TO_SIGMA = 1.4826
MIN_NOISE = 2e-5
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
    noise: float
    """Of one measurement, in inverse metres."""
    points: Floats
    point_pixels: Indices
    point_stations: Floats


def lift(trace: Trace, measurements: Measurements) -> Lift | None:
    """None if too little of the wire stands out from its background in the depth."""
    camera, count = measurements.camera, len(trace.path)
    points, positions, owners = measurements.at(trace.pixels)
    bin_count = min(int(count * trace.spacing / max(BIN_PIXELS, 0.3 * median(trace.widths))), count // 2)
    if len(points) < MIN_BINS or bin_count < MIN_BINS or not trace.clear.any():
        return None
    stations, offsets = trace.place(positions, np.rint(trace.stations[owners]).astype(int))
    nearest, inverse = np.rint(stations).astype(int), 1 / points[:, 2]
    station_bins = np.arange(count) * bin_count // count
    bins, across = station_bins[nearest], 2 * offsets / trace.widths[nearest].clip(1)

    core = np.flatnonzero((np.abs(across) < CORE) & trace.clear[nearest])
    background, noise = _background(trace, measurements.depth, station_bins)
    # A wire that touches a wall still rises above it by its diameter; paint does not.
    relief = 0.4 * trace.widths[nearest[core]] / camera.fx * inverse[core]
    raised = inverse[core] > background[bins[core]] + relief + 3 * noise
    contradicted = np.bincount(bins[core], ~raised, bin_count)
    core = core[raised]
    level, support = _bin_medians(bins[core], inverse[core], bin_count)
    filled = np.flatnonzero(support > 0.25 * contradicted)
    if len(filled) < MIN_BINS:
        return None

    basis = spline_basis(np.linspace(0, 1, count), bin_count // SPAN_BINS)
    middles = np.bincount(bins[core], stations[core], bin_count)[filled] / support[filled] / (count - 1)
    noise = max(MAD_TO_SIGMA * median(np.abs(inverse[core] - level[bins[core]])), MIN_NOISE)
    relief = 0.5 * median(trace.widths) / camera.fx * median(level[filled])
    surface = _robust_fit(middles, level[filled], support[filled], basis.shape[1] - 3, 3 * noise + relief)
    if surface is None:
        return None

    rays = camera.rays(trace.path)
    edges = [camera.rays(trace.path + side * trace.normals * trace.widths[:, None] / 2) for side in (-1, 1)]
    fitted = basis @ surface[0].coefficients
    floor = 0.3 * level[filled].min()
    covered = np.abs(np.linspace(0, 1, count) - (surface[1][0] + surface[1][-1]) / 2) <= np.ptp(surface[1]) / 2
    radius, _, sine = _radius(rays / fitted.clip(floor)[:, None], edges, trace.clear & covered)
    # The sensor sees the surface: move each point along its ray to where that passes the axis.
    bulge = np.sqrt(1 - np.square(across.clip(-1, 1))) * (radius / sine / lengths(rays))[nearest]
    inverse = 1 / (points[:, 2] + bulge)
    fitted = 1 / (1 / fitted.clip(floor) + 0.9 * radius / sine / lengths(rays))
    for _ in range(2):
        errors = inverse - np.interp(stations, np.arange(count), fitted)
        near = core[np.abs(errors[core]) < 5 * noise + relief]
        if len(near) < MIN_BINS:
            return None
        noise = max(MAD_TO_SIGMA * median(np.abs(errors[near] - median(errors[near]))), MIN_NOISE)
        near = core[np.abs(errors[core] - median(errors[near])) < 3.5 * noise + 0.3 * relief]
        support = np.bincount(bins[near], minlength=bin_count)
        filled = np.flatnonzero(support > 0.25 * contradicted)
        if len(filled) < MIN_BINS:
            return None
        middles, means = (
            np.bincount(bins[near], x[near], bin_count)[filled] / support[filled] for x in (stations, inverse)
        )
        fit = fit_spline(spline_basis(middles / (count - 1), basis.shape[1] - 3), means, support[filled].astype(float))
        fitted = (basis @ fit.coefficients).clip(floor)

    axis = rays / fitted[:, None]
    errors = inverse - np.interp(stations, np.arange(count), fitted)
    # Near the edges a small error of the mask changes the expected depth by up to a radius.
    matched = np.abs(errors) < 3.5 * noise + relief * (0.35 + 0.65 * np.square(across.clip(-1, 1)))
    matched &= (np.abs(offsets) < trace.widths[nearest] / 2 + 1.5) & (1 / points[:, 2] > background[bins])
    hits = np.bincount(nearest[matched], minlength=count) > 0
    solid = np.bincount(bins[matched], minlength=bin_count) > 0.2 * np.bincount(bins, minlength=bin_count)
    measured = solid[station_bins] & (distance_to(hits, np.arange(count) * trace.spacing) <= BIN_PIXELS / 3)
    spanned = (station_bins >= filled[0] - 1) & (station_bins <= filled[-1] + 1) & measured
    spanned = np.maximum.accumulate(spanned) & np.maximum.accumulate(spanned[::-1])[::-1]
    if np.count_nonzero(spanned & trace.clear) < MIN_BINS or not np.isfinite(axis).all():
        return None
    matched &= spanned[nearest]
    radius, radii, _ = _radius(axis, edges, trace.clear & spanned)
    # Few bins can fit better than their noise allows by luck.
    sigma = fit.sigma(basis) * max(1, noise / max(fit.noise, 1e-12)) * (1 + 3 / len(filled)) / fitted**2
    matches = (points[matched], trace.pixels[owners[matched]], stations[matched])
    return Lift(
        axis, tangents(axis), arc_lengths(axis), radius, radii, spanned, measured & spanned, sigma, noise, *matches
    )


def _bin_medians(bins: Indices, values: Floats, count: int) -> tuple[Floats, Indices]:
    """The median of the positive `values` in each bin, 0 for an empty one, and how many each holds."""
    sizes = np.bincount(bins, minlength=count)
    if not len(values):
        return np.zeros(count), sizes
    order = np.argsort(bins + values / (2 * values.max()))
    return np.where(sizes > 0, values[order[np.minimum(sizes.cumsum() - (sizes + 1) // 2, len(order) - 1)]], 0), sizes


def _background(trace: Trace, depth: Floats, station_bins: Indices) -> tuple[Floats, float]:
    """The inverse depth of the nearer side of the wire in each bin, 0 for open sky, and the sensor's noise there."""
    count, sides, spreads = int(station_bins[-1]) + 1, [], [np.zeros(0)]
    reach = (trace.widths[:, None] / 2 + FLANK_OFFSETS * max(1.0, depth.shape[1] / 1280))[..., None] * trace.normals[
        :, None
    ]
    for side in (-1, 1):
        values = sampled(depth, trace.path[:, None] + side * reach, cv2.INTER_NEAREST, np.nan)
        rows, columns = np.nonzero((values > 0) & (values < np.inf))
        bins, inverse = station_bins[rows], 1 / values[rows, columns].astype(float)
        level, sizes = _bin_medians(bins, inverse, count)
        spreads.append(np.abs(inverse - level[bins])[sizes[bins] > 4])
        known = np.flatnonzero(sizes)
        if len(known):
            level = np.interp(np.arange(count), known, level[known])
        sides.append(level * (distance_to(sizes > 0, np.arange(count)) <= FLANK_REACH_BINS))
    spread = np.concatenate(spreads)
    return np.maximum(*sides), MAD_TO_SIGMA * median(spread) if len(spread) else 0.0


def _robust_fit(
    at: Floats, values: Floats, support: Indices, spans: int, tolerance: float
) -> tuple[Fit, Floats] | None:
    """Start from the parabola that most bins agree with, and let a spline take in those that continue it.

    Also returns the places, from 0 to 1, of the bins that it kept.
    """
    triples = (_TRIPLES * (len(at) - 2)).astype(int) + np.arange(3)
    parabolas = np.linalg.solve(np.vander(at[triples].ravel(), 3).reshape(-1, 3, 3), values[triples][..., None])
    misses = np.abs(parabolas[..., 0] @ np.vander(at, 3).T - values)
    kept = misses[np.minimum(misses, tolerance).sum(1).argmin()] < tolerance
    basis = spline_basis(at, spans)
    for _ in range(6):
        if np.count_nonzero(kept) < MIN_BINS:
            return None
        fit = fit_spline(basis[kept], values[kept], support[kept].astype(float))
        kept, before = np.abs(basis @ fit.coefficients - values) < tolerance, kept
        if (kept == before).all():
            break
    return (fit, at[kept]) if np.count_nonzero(kept) >= max(MIN_BINS, len(at) / 3) else None


def _radius(axis: Floats, edges: list[Floats], trusted: Mask) -> tuple[float, Floats, Floats]:
    """The radius, the radius at each station, and the sine of the angle between each line of sight and the wire.

    The rays through a wire's two edges graze it, so each passes its axis at one radius.
    """
    direction = tangents(axis)
    radii = sum(np.abs((axis * unit(np.cross(edge, direction))).sum(1)) for edge in edges) / np.float64(2)
    usable = radii[trusted] if trusted.any() else radii
    # A mean sees through the pixel steps of the width; the median keeps lumps out of it.
    typical = usable[np.abs(usable - median(usable)) <= 0.35 * median(usable)]
    sine = np.sqrt((1 - np.square((unit(axis) * direction).sum(1))).clip(0.09))
    return float(typical.mean()) if len(typical) else 0.0, moving_mean(radii, 3), sine
