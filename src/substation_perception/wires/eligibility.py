"""Which stations of a wire may hold the target, and why the others may not."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.geometry import cross, dots, lengths, squared_distances, transformed, unit
from ..core.refusal import Refusal, RefusalCode
from .clearance import room_beside
from .ribbons import runs
from .settings import GroundingSettings
from .smoothing import distance_to
from .survey import SeenWire, Survey

DAMAGE_SLACK = 0.015
"""Added to the margin, for the error in a damaged section's own ends."""
JAW_HALF_LENGTH = 0.02
MIN_SIGHT_SINE = 0.5
"""A wire seen more nearly end-on than 30° has no usable direction."""
MAX_RADIUS_CHANGE = 0.35
ROUNDING_SIGMA = 0.29
WASHED_OUT_SIGMA = 0.3
"""Pixels of error in the centre line from each edge that glare may hide."""
FLATTENING_PER_NOISE, FLATTENING_LIMITS = 30.0, (0.01, 0.15)
MAX_GAP = 0.12
"""A target needs measured stations within this distance on both sides."""
Check = tuple[Mask | bool, RefusalCode, str]
"""The stations that pass, and the refusal if none does."""


@dataclass(frozen=True)
class Rejection:
    rank: int
    """How many checks were passed. Of several wires, the one that got farthest explains a refusal."""
    refusal: Refusal


@dataclass(frozen=True, eq=False)
class Stations:
    """Arrays follow the wire's stations."""

    eligible: Mask
    depth_sigma: Floats
    """Along the line of sight, without calibration uncertainty."""
    side_sigma: Floats
    """Across the line of sight and the wire."""
    to_damaged_middle: Floats | None
    """Where the target is to go on damage: the distance along the wire to the middle of the nearest section."""
    rejection: Rejection | None
    checks: list[Check]

    def why_not(self, station: int) -> Refusal:
        for passed, code, _ in self.checks:
            if not np.broadcast_to(passed, self.eligible.shape)[station]:
                return Refusal(
                    code, "The place that was chosen no longer qualifies; another will follow if there is one."
                )
        return Refusal(RefusalCode.NO_WIRE, "The wire has left the place that was chosen.")


CHECKS = 20
"""More than any wire passes here; later checks rank above it."""


def assess(survey: Survey, index: int, remembered: Floats, settings: GroundingSettings) -> Stations:
    """`remembered` holds N×3 points of damage from earlier frames, in the camera's frame."""
    wire = survey.wires[index]
    lift, trace = wire.lift, wire.trace
    assert lift is not None
    assert survey.frame.camera is not None
    pixel = lift.axis[:, 2] / survey.frame.camera.fx
    # Where the mask is wider or narrower than the wire, one of its edges is misplaced.
    misfit = (np.abs(lift.radii - lift.radius) - 0.3 * pixel).clip(0)
    # An edge that runs along a row or column of pixels never reveals where in the pixel it lies.
    edge = survey.edge_sigma**2 + np.square(ROUNDING_SIGMA / (1 + 40 * np.abs(trace.normals).min(1)))
    edge += WASHED_OUT_SIGMA**2 * wire.washed_out.sum(0)
    misfit = np.hypot(misfit, (np.abs(lift.overhang[1] - lift.overhang[0]) / 2 - 0.5).clip(0) * pixel)
    side_sigma = np.sqrt(np.square(pixel) * (edge + np.square(trace.scatter / 2)) + np.square(misfit / 2))
    # Sensors that are noisier also flatten the wire's round profile more, which no averaging removes.
    flattening = np.clip(FLATTENING_PER_NOISE * lift.noise, *FLATTENING_LIMITS) * lift.radius
    # Fattening also spreads the nearer depth along a wire that recedes.
    receding = max(lift.fattening, lift.usual_fattening) * dots(unit(lift.axis), lift.directions)
    model = (edge + 2 * np.square(receding)) * np.square(pixel) + flattening**2
    depth_sigma = np.sqrt(np.square(lift.depth_sigma * lengths(lift.axis) / lift.axis[:, 2]) + model)
    sigma = np.maximum(depth_sigma, side_sigma)

    to_damage = _to_damage(survey, wire, remembered)
    on_damage, stripped = np.zeros((2, len(sigma)), bool)
    to_middle = np.full(len(sigma), np.inf)
    for seen in survey.keep_out if settings.attach_to == "damaged" else ():
        if seen.wire == index:
            first, last = seen.stretches[index]
            on_damage[first : last + 1] = True
            stripped[first : last + 1] |= seen.damage.label == "stripped"
            to_middle = np.minimum(to_middle, np.abs(lift.arc - lift.arc[(first + last) // 2]))
    to_break = distance_to(_interruptions(survey, wire, on_damage), lift.arc)

    eligible, rejection = lift.spanned, None
    checks: list[Check] = []
    for passed, code, message in _checks(survey, wire, settings, to_damage, to_break, on_damage, stripped, sigma):
        checks.append((passed, code, message))
        eligible = eligible & passed
        if not eligible.any():
            rejection = Rejection(len(checks), Refusal(code, message))
            break

    wanted = to_middle if settings.attach_to == "damaged" else None
    return Stations(eligible, depth_sigma, side_sigma, wanted, rejection, checks)


def _checks(
    survey: Survey,
    wire: SeenWire,
    settings: GroundingSettings,
    to_damage: Floats,
    to_break: Floats,
    on_damage: Mask,
    stripped: Mask,
    sigma: Floats,
) -> Iterator[Check]:
    lift = wire.lift
    assert lift is not None
    distance, diameter = lengths(lift.axis), 2 * lift.radius
    yield (
        (distance >= settings.min_distance) & (distance <= settings.max_distance),
        RefusalCode.OUT_OF_RANGE,
        f"The wire is {distance[lift.spanned].min():.2f} m away, outside the working distance of "
        f"{settings.min_distance:g} to {settings.max_distance:g} m.",
    )
    if settings.has_region:
        fixed = transformed(lift.axis, survey.to_fixed)
        inside = np.asarray(((fixed >= settings.region_min) & (fixed <= settings.region_max)).all(1))
        yield inside, RefusalCode.OUT_OF_RANGE, "No wire within the working distance passes through the region."
    yield (
        wire.score >= settings.min_wire_score,
        RefusalCode.TOO_UNCERTAIN,
        f"It may not be a wire: its score is {wire.score:.2f}, and min_wire_score is {settings.min_wire_score:g}.",
    )
    size = f"The wire is {diameter * 1000:.1f} mm thick, and the clamp takes"
    size += f" {settings.min_diameter * 1000:g} to {settings.max_diameter * 1000:g} mm."
    yield diameter >= settings.min_diameter, RefusalCode.TOO_THIN, size
    yield diameter <= settings.max_diameter, RefusalCode.TOO_THICK, size
    if settings.attach_to == "damaged":
        yield on_damage, RefusalCode.NO_DAMAGE, "attach_to is `damaged`, but no wire within reach shows damage."
    yield (
        (distance_to(wire.insulated, lift.arc) > JAW_HALF_LENGTH) | stripped,
        RefusalCode.ONLY_INSULATED,
        "The wire looks insulated, so a clamp would make no contact.",
    )
    away = to_break >= settings.end_margin
    ends = "Every stretch of the wire is too near an end, a crossing or an occlusion."
    yield away, RefusalCode.NO_CLEARANCE, ends
    if settings.attach_to == "healthy":
        yield (
            to_damage >= settings.damage_margin + DAMAGE_SLACK,
            RefusalCode.ONLY_DAMAGED,
            f"Every usable stretch of the wire is within {settings.damage_margin:g} m of damage or suspected damage.",
        )
    count = np.concatenate([[0], lift.measured.cumsum()])
    low, high = (np.searchsorted(lift.arc, lift.arc + step) for step in (-MAX_GAP, MAX_GAP))
    here = np.arange(len(distance))
    both_sides = np.minimum(count[here] - count[low], count[high] - count[here]) >= 0.15 * (high - low)
    yield both_sides, RefusalCode.NO_DEPTH, "The wire has too little depth on the stretches that could hold the clamp."
    sine = lengths(cross(unit(lift.axis), lift.directions))
    yield sine >= MIN_SIGHT_SINE, RefusalCode.TOO_UNCERTAIN, "The wire is seen too nearly end-on."
    yield (
        (np.abs(lift.radii - lift.radius) <= MAX_RADIUS_CHANGE * lift.radius) | on_damage,
        RefusalCode.TOO_UNCERTAIN,
        "The wire's outline is too uneven to place its axis.",
    )
    yield (
        sigma <= settings.max_fit_sigma,
        RefusalCode.TOO_UNCERTAIN,
        f"The axis is not known to within max_fit_sigma, {settings.max_fit_sigma * 1000:g} mm, on any usable stretch.",
    )
    beside = f"Another wire lies within {settings.clamp_radius * 1000:g} mm of every usable stretch."
    yield room_beside(survey, wire, settings), RefusalCode.NO_CLEARANCE, beside


def _interruptions(survey: Survey, wire: SeenWire, excused: Mask) -> Mask:
    """The stations at ends, crossings and occlusions. A blemish shorter than the wire is wide is none of these."""
    assert wire.lift is not None
    trace = wire.trace
    flags = ~wire.lift.spanned
    flags[[0, -1]] = True
    for start, stop in runs(~trace.clear):
        if (stop - start) * trace.spacing > max(trace.widths[start], 9) and not excused[start:stop].any():
            flags[start:stop] = True
    others = [other.trace.pixels for other in survey.wires if other is not wire]
    if others:
        near = wire.fringe[np.concatenate(others)]
        flags[near[near > 0] - 1] = True
    return flags


def _to_damage(survey: Survey, wire: SeenWire, remembered: Floats) -> Floats:
    """From each station to the nearest damage on any wire. Damage without depth counts along its lines of sight."""
    assert wire.lift is not None
    assert survey.frame.camera is not None
    axis, points, rays = wire.lift.axis, [remembered], [np.empty((0, 3))]
    for seen in (*survey.keep_out, *survey.suspected):
        placed = False
        for index, (first, last) in seen.stretches.items():
            lift = survey.wires[index].lift
            if lift is not None and lift.spanned[first : last + 1].all():
                points.append(lift.axis[first : last + 1])
                placed |= index == seen.wire
        if not placed:
            left, top, right, bottom = seen.damage.box
            grid = np.stack(np.meshgrid(np.linspace(left, right, 7), np.linspace(top, bottom, 7)), 2)
            rays.append(unit(survey.frame.camera.rays(grid.reshape(-1, 2))))
    spots, sights, squares = np.concatenate(points), np.concatenate(rays), np.full(len(axis), np.inf)
    if len(spots):
        squares = squared_distances(spots, axis).min(0)
    if len(sights):
        squares = np.minimum(squares, dots(axis, axis) - np.square(sights @ axis.T).max(0))
    return np.sqrt(np.maximum(squares, 0))
