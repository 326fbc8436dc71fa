"""Whether the clamp can reach a place on a wire. Its space is a capsule from the pre-approach position to the wire."""

import numpy as np

from ..core.arrays import Floats
from ..core.geometry import lengths, pixel_positions, unit
from .settings import GroundingSettings
from .survey import SeenWire, Survey

SEARCH_MARGIN = 0.05
"""How far beyond the clamp's radius obstacles are sought, to report the clearance."""
MIN_OBSTACLE_POINTS = 3
"""Fewer points than this are taken for speckle in a depth image. In a sparse cloud, every point counts."""
SPARSE_BELOW = 0.2
OWN_REACH = 2.5
"""Within this many clamp radii along it, the wire is not its own obstacle."""
_PROBES = np.random.default_rng(0).uniform(-1, 1, (400, 3))


def _to_segment(points: Floats, start: Floats, stop: Floats) -> Floats:
    step = stop - start
    away = points - start
    return lengths(away - (away @ step / (step @ step)).clip(0, 1)[:, None] * step)


def clearance(survey: Survey, wire: SeenWire, station: int, approach: Floats, settings: GroundingSettings) -> float:
    """The distance from the approach's centre line to the nearest obstacle, up to the distance searched."""
    assert wire.lift is not None
    assert survey.measurements is not None
    lift, depth = wire.lift, survey.measurements.depth
    stop = lift.axis[station]
    start, reach = stop - approach * settings.approach_length, settings.clamp_radius + SEARCH_MARGIN
    points, pixels = survey.measurements.around(np.minimum(start, stop) - reach, np.maximum(start, stop) + reach)

    # Around the wire's outline, whatever is not clearly in front of it is the wire or a flying pixel.
    near = wire.fringe[pixels].astype(int) - 1
    places = wire.trace.place(pixel_positions(pixels, depth.shape[1]), near)[0]
    own = np.interp(places, np.arange(len(lift.axis)), lift.axis[:, 2])
    in_front = points[:, 2] < own - 2.5 * lift.radius - 6 * lift.noise * own**2 - 0.005
    foreign = (pixels < 0) | (near < 0) | in_front
    for seen in survey.keep_out if settings.attach_to == "damaged" else ():
        foreign &= ~np.isin(pixels, seen.damage.region.pixels)
    distances = _to_segment(points[foreign], start, stop)
    needed = MIN_OBSTACLE_POINTS if np.mean(depth[::16, ::16] > 0) > SPARSE_BELOW else 1
    nearest = [reach, np.partition(distances, needed - 1)[needed - 1] if len(distances) >= needed else reach]

    for other in survey.wires:
        unplaced = np.ones(len(other.trace.path), bool)
        if other.lift is not None:
            solid, unplaced = other.lift.spanned, ~other.lift.spanned
            if other is wire:
                far = np.abs(lift.arc - lift.arc[station]) > OWN_REACH * settings.clamp_radius + SEARCH_MARGIN
                solid, unplaced = solid & far, unplaced & far
            nearest.append(_to_segment(other.lift.axis[solid], start, stop).min(initial=np.inf) - other.lift.radius)
        if unplaced.any():  # A wire without depth could be anywhere along its lines of sight.
            rays = unit(survey.measurements.camera.rays(other.trace.path[unplaced]))
            line = np.linspace(start, stop, 12)
            off_ray = np.square(line).sum(1) - np.square((rays @ line.T).clip(0))
            nearest.append(np.sqrt(np.nan_to_num(off_ray).min().clip(0)))
    return max(0.0, float(min(nearest)))


def unmeasured_share(survey: Survey, stop: Floats, approach: Floats, settings: GroundingSettings) -> float:
    """The share of the capsule that no ray has passed through: sky, shadows and space out of view."""
    assert survey.measurements is not None
    half = settings.approach_length / 2
    side = unit(np.cross(approach, np.eye(3)[np.abs(approach).argmin()]))
    frame = np.array([side, np.cross(approach, side), approach])
    probes = stop - half * approach + (_PROBES * (settings.clamp_radius + np.array([0, 0, half]))) @ frame
    probes = probes[_to_segment(probes, stop - 2 * half * approach, stop) < settings.clamp_radius]
    pixels = survey.measurements.camera.pixels_of(probes)
    return 1 - float(np.mean((pixels >= 0) & (survey.measurements.depth.ravel()[pixels] > probes[:, 2])))
