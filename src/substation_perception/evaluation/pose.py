"""How far a target is from the true wire."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.geometry import lengths, nearest_on_line


@dataclass(frozen=True)
class PoseError:
    wire: int
    """The index of the nearest true wire."""
    distance: float
    """Metres from its axis."""
    angle: float
    """Degrees between the pose's x axis and the wire."""


def pose_error(position: Floats, direction: Floats, axes: Sequence[Floats]) -> PoseError:
    errors = []
    for index, axis in enumerate(axes):
        foot, along = nearest_on_line(position, axis)
        angle = np.degrees(np.arccos(min(1.0, abs(float(along @ direction)))))
        errors.append(PoseError(index, float(lengths(foot - position)), float(angle)))
    return min(errors, key=lambda error: error.distance)
