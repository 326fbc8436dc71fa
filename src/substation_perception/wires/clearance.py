"""Whether the clamp can reach a place on a wire. Its space is a capsule from the pre-approach position to the wire."""

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.geometry import clipped, cross, dots, pixel_positions, squared_distances, unit
from .settings import GroundingSettings
from .survey import SeenWire, Survey

SEARCH_MARGIN = 0.05
"""How far beyond the clamp's radius obstacles are sought, to report the clearance."""
MIN_OBSTACLE_POINTS = 3
"""Fewer points than this are taken for speckle in a depth image. In a sparse cloud, every point counts."""
SPARSE_BELOW = 0.2
OWN_REACH = 2.5
"""Within this many clamp radii along it, the wire is not its own obstacle."""
SKIP = 4
"""The first look at other wires takes one of this many of their stations."""
_ALONG = np.linspace(0, 1, 12)[:, None]
_PROBES = np.random.default_rng(0).uniform(-1, 1, (400, 3))


def _to_segment(points: Floats, start: Floats, stop: Floats) -> Floats:
    step = stop - start
    along, size = points @ step - start @ step, step @ step
    share = clipped(along / size, 0, 1)
    from_start = dots(points, points) - 2 * (points @ start) + start @ start
    return np.sqrt(np.maximum(from_start - share * (2 * along - share * size), 0))


def room_beside(survey: Survey, wire: SeenWire, settings: GroundingSettings) -> Mask | bool:
    """False at the stations that another wire is plainly too close to, so that they need not be tried one by one."""
    assert wire.lift is not None
    if len(survey.wires) == 1:
        return True
    outlines, index, axis = survey.outlines, survey.wires.index(wire), wire.lift.axis
    chosen, rays = (np.flatnonzero(owners != index)[::SKIP] for owners in (outlines.point_owners, outlines.ray_owners))
    reach = np.square(settings.clamp_radius + outlines.radii[chosen])[:, None]
    off_rays = dots(axis, axis) - np.square((outlines.rays[rays] @ axis.T).max(0, initial=0))
    return ~(squared_distances(outlines.points[chosen], axis) < reach).any(0) & (off_rays >= settings.clamp_radius**2)


def clearance(survey: Survey, wire: SeenWire, station: int, approach: Floats, settings: GroundingSettings) -> float:
    """The distance from the approach's centre line to the nearest obstacle, up to the distance searched.

    Once it is under the clamp's radius, nearer obstacles are not sought.
    """
    assert wire.lift is not None
    stop = wire.lift.axis[station]
    start = stop - approach * settings.approach_length
    room = _to_wires(survey, wire, station, start, settings)
    if room >= settings.clamp_radius:
        room = min(room, _to_points(survey, wire, start, stop, settings))
    return max(0.0, room)


def _to_wires(survey: Survey, wire: SeenWire, station: int, start: Floats, settings: GroundingSettings) -> float:
    lift, outlines, index = wire.lift, survey.outlines, survey.wires.index(wire)
    assert lift is not None
    stop = lift.axis[station]
    far = np.abs(lift.arc - lift.arc[station]) > OWN_REACH * settings.clamp_radius + SEARCH_MARGIN
    solid, unplaced = outlines.point_owners != index, outlines.ray_owners != index
    solid[~solid], unplaced[~unplaced] = far[lift.spanned], far[~lift.spanned]
    room = (_to_segment(outlines.points, start, stop) - outlines.radii)[solid].min(initial=np.inf)
    if unplaced.any():  # A wire without depth could be anywhere along its lines of sight.
        line = start + _ALONG * (stop - start)
        off_rays = dots(line, line) - np.square((line @ outlines.rays[unplaced].T).max(1, initial=0))
        room = min(room, np.sqrt(max(off_rays.min(), 0)))
    return float(room)


def _to_points(survey: Survey, wire: SeenWire, start: Floats, stop: Floats, settings: GroundingSettings) -> float:
    assert wire.lift is not None
    assert survey.measurements is not None
    lift, measurements, reach = wire.lift, survey.measurements, settings.clamp_radius + SEARCH_MARGIN
    points, pixels = measurements.around(np.minimum(start, stop) - reach, np.maximum(start, stop) + reach)
    distances = _to_segment(points, start, stop)
    close = np.flatnonzero(distances < reach)
    pixels, distances = pixels[close], distances[close]

    # Around the wire's outline, whatever is not clearly in front of it is the wire or a flying pixel.
    near = wire.fringe[pixels].astype(int) - 1
    places = wire.trace.place(pixel_positions(pixels, measurements.camera.width), near)[0]
    own = np.interp(places, np.arange(len(lift.axis)), lift.axis[:, 2])
    in_front = points[close, 2] < own - 2.5 * lift.radius - 6 * lift.noise * own**2 - 0.005
    foreign = (pixels < 0) | (near < 0) | in_front
    for seen in survey.keep_out if settings.attach_to == "damaged" else ():
        foreign &= ~np.isin(pixels, seen.damage.region.pixels)
    distances = distances[foreign]
    if not len(distances):
        return reach
    needed = MIN_OBSTACLE_POINTS if np.mean(measurements.depth[::16, ::16] > 0) > SPARSE_BELOW else 1
    return float(np.partition(distances, needed - 1)[needed - 1]) if len(distances) >= needed else reach


def unmeasured_share(survey: Survey, stop: Floats, approach: Floats, settings: GroundingSettings) -> float:
    """The share of the capsule that no ray has passed through: sky, shadows and space out of view."""
    assert survey.measurements is not None
    half = settings.approach_length / 2
    side = unit(cross(approach, np.eye(3)[np.abs(approach).argmin()]))
    frame = np.array([side, cross(approach, side), approach])
    probes = stop - half * approach + (_PROBES * (settings.clamp_radius + np.array([0, 0, half]))) @ frame
    probes = probes[_to_segment(probes, stop - 2 * half * approach, stop) < settings.clamp_radius]
    pixels = survey.measurements.camera.pixels_of(probes)
    return 1 - float(np.mean((pixels >= 0) & (survey.measurements.depth.ravel()[pixels] > probes[:, 2])))
