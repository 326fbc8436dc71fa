"""What an inspection found. ROS messages and JSON lines are views of these types.

Everything in 3D is in the frame `Result.frame_id`. Quaternions are x, y, z, w. What is unknown is None.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .arrays import Box, Floats
from .geometry import rotation_from_quaternion
from .refusal import Refusal
from .region import Region

RESULT_FORMAT = 1
Surface = Literal["bare", "insulated", "unknown"]


def _listed(values: Floats | Box | None, digits: int = 6) -> Any:
    return None if values is None else np.asarray(values, np.float64).round(digits).tolist()


@dataclass(frozen=True)
class Lighting:
    lux: float
    range: str
    enhanced: bool
    measured: bool = False
    """True if `lux` comes from a light meter, False if it is estimated from the image."""

    def to_dict(self) -> dict[str, Any]:
        return {"lux": round(self.lux, 1), "range": self.range, "enhanced": self.enhanced, "measured": self.measured}


@dataclass(frozen=True, eq=False)
class Detection:
    label: str
    score: float
    box: Box

    def to_dict(self) -> dict[str, Any]:
        return {"label": self.label, "score": round(self.score, 4), "box": _listed(self.box, 1)}


@dataclass(frozen=True, eq=False)
class Damage(Detection):
    region: Region
    wire_id: int | None = None
    position: Floats | None = None
    """The middle of the damaged section, on the wire's axis."""
    orientation: Floats | None = None
    extent: float | None = None
    """Length of the damaged section along the wire."""
    points: Floats | None = None
    """N×3 measured points on the damaged section."""

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "wire_id": self.wire_id,
            "mask": self.region.to_rle(),
            "position": _listed(self.position),
            "orientation": _listed(self.orientation),
            "extent": self.extent,
        }


@dataclass(frozen=True, eq=False)
class Alarm(Detection):
    """A hazard that several frames have confirmed, with its latest score and box."""

    id: int
    active: bool
    """False once it has been cleared."""
    first_seen: float
    last_seen: float
    position: Floats | None = None

    def to_dict(self) -> dict[str, Any]:
        times = {"first_seen": self.first_seen, "last_seen": self.last_seen}
        return super().to_dict() | {"id": self.id, "active": self.active, "position": _listed(self.position)} | times


@dataclass(frozen=True, eq=False)
class Wire:
    id: int
    """From 1. Stable along a sequence."""
    score: float
    region: Region
    surface: Surface = "unknown"
    centerline: Floats | None = None
    """N×3 ordered points on the axis."""
    radius: float | None = None
    points: Floats | None = None
    """N×3 measured points on the wire's surface: the matched cloud."""
    point_pixels: Floats | None = None
    """N flat indices of the pixels that `points` project to."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "score": round(self.score, 4),
            "mask": self.region.to_rle(),
            "centerline": _listed(self.centerline),
            "radius": self.radius,
            "surface": self.surface,
        }


@dataclass(frozen=True, eq=False)
class Target:
    """A pose on a wire's axis: x runs along the wire, and z is the rod's direction of travel."""

    wire_id: int
    position: Floats
    orientation: Floats
    sigma: float
    """One standard deviation of position across the wire, in its worst direction, calibration included."""
    covariance: Floats
    """6×6 over x, y, z and rotations about the frame's x, y, z axes."""
    diameter: float
    clearance: float
    """Distance from the clamp and its approach to the nearest obstacle, up to the distance searched."""
    unmeasured_share: float
    """Share of the clamp's space and approach in which the sensor measured nothing."""
    approach: Floats
    """Unit vector of the rod's travel: the pose's z axis."""
    pre_approach: Floats
    """The position from which the approach starts."""
    valid_until: float | None = None
    settled: bool = False
    """Whether the target has held still over enough frames of a sequence."""

    @property
    def direction(self) -> Floats:
        """Unit vector along the wire: the pose's x axis."""
        return rotation_from_quaternion(self.orientation)[:, 0]

    def to_dict(self) -> dict[str, Any]:
        return {
            "wire_id": self.wire_id,
            "position": _listed(self.position),
            "orientation": _listed(self.orientation, 9),
            "sigma": self.sigma,
            "diameter": self.diameter,
            "clearance": self.clearance,
            "unmeasured_share": self.unmeasured_share,
            "settled": self.settled,
        }


@dataclass(frozen=True, eq=False)
class Result:
    """When the wire task ran, exactly one of `target` and `refusal` is set."""

    width: int
    height: int
    source: str = ""
    stamp: float | None = None
    frame_id: str = ""
    lighting: Lighting | None = None
    hazards: tuple[Detection, ...] = ()
    alarms: tuple[Alarm, ...] = ()
    """Only along a sequence."""
    wires: tuple[Wire, ...] = ()
    damage: tuple[Damage, ...] = ()
    target: Target | None = None
    candidates: tuple[Target, ...] = ()
    """The best target on each eligible wire, best first."""
    refusal: Refusal | None = None
    cannot_see: str | None = None
    """Why the image shows nothing usable. An empty `hazards` then does not mean that there is no hazard."""

    def to_dict(self) -> dict[str, Any]:
        """A line of `results.jsonl`."""
        return {
            "format": RESULT_FORMAT,
            "source": self.source,
            "stamp": self.stamp,
            "frame_id": self.frame_id,
            "width": self.width,
            "height": self.height,
            "lighting": self.lighting and self.lighting.to_dict(),
            "cannot_see": self.cannot_see,
            "hazards": [hazard.to_dict() for hazard in self.hazards],
            "alarms": [alarm.to_dict() for alarm in self.alarms],
            "wires": [wire.to_dict() for wire in self.wires],
            "damage": [damage.to_dict() for damage in self.damage],
            "target": self.target and self.target.to_dict(),
            "refusal": self.refusal and {"code": self.refusal.code.value, "message": self.refusal.message},
        }
