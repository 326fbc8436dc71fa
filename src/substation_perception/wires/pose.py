"""The pose at a station of a wire, and its uncertainty."""

import numpy as np

from ..core.arrays import Floats
from ..core.geometry import cross, interpolated, lengths, unit
from .lifting import Lift
from .settings import GroundingSettings

DIRECTION_REACH_PIXELS = 30.0
MAX_DIRECTION_REACH = 0.07
MIN_APPROACH_SINE = 0.25


def direction_at(lift: Lift, station: int, focal: float) -> tuple[Floats, float]:
    """The wire's direction as the chord around a station, which pixel steps disturb less; and half that chord."""
    reach = min(DIRECTION_REACH_PIXELS * lift.axis[station, 2] / focal + lift.radius, MAX_DIRECTION_REACH)
    ends = lift.arc[lift.spanned][[0, -1]]
    reach = max(min(reach, np.abs(ends - lift.arc[station]).min()), 1e-3)
    before, after = interpolated(lift.arc[station] + np.array([-reach, reach]), lift.arc, lift.axis)
    direction = unit(after - before)
    # Rightwards in the image, or downwards for a steep wire.
    return (direction if direction[0] + 0.4 * direction[1] >= 0 else -direction), float(reach)


def across(direction: Floats, wanted: Floats) -> Floats | None:
    """The unit vector nearest to `wanted` at right angles to the wire; None if `wanted` runs along it."""
    rest = unit(wanted) - direction * (unit(wanted) @ direction)
    return unit(rest) if lengths(rest) >= MIN_APPROACH_SINE else None


def axes(direction: Floats, approach: Floats) -> Floats:
    return np.array([direction, cross(approach, direction), approach]).T


def covariance(
    position: Floats,
    direction: Floats,
    depth_sigma: float,
    side_sigma: float,
    reach: float,
    settings: GroundingSettings,
) -> Floats:
    """6×6 in the camera's frame: the fit's own error, the depth's scale, and the camera's mounting."""
    side = unit(cross(position, direction))
    sight = cross(direction, side)
    x, y, z = position
    # A turn of the camera moves the target and turns it too.
    turn = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    result = settings.mount_angle_sigma**2 * turn @ turn.T
    sideways, deep, along = (axis[:, None] * axis for axis in (side, sight, direction))
    result[:3, :3] += side_sigma**2 * (sideways + along) + depth_sigma**2 * deep
    result[:3, :3] += settings.depth_scale_sigma**2 * np.outer(position, position) + settings.mount_sigma**2 * np.eye(3)
    result[3:, 3:] += ((side_sigma**2 * deep + depth_sigma**2 * sideways) / reach**2) + 1e-6 * along
    return result


def worst_sigma(covariance: Floats, direction: Floats) -> float:
    """One standard deviation of position across the wire, in the worst direction."""
    off_axis = np.eye(3) - np.outer(direction, direction)
    return float(np.sqrt(np.linalg.eigvalsh(off_axis @ covariance[:3, :3] @ off_axis)[-1]))
