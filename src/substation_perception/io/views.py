"""A result as the messages of each output topic. The nodes publish these, and `--record` writes them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Indices
from ..core.frame import Frame
from ..core.refusal import Refusal
from ..core.result import Alarm, Damage, Detection, Result, Target, Wire
from . import fields
from .bags.names import CLOUD, IMAGE
from .fields import Fields
from .overlay import DAMAGE, TARGET, Colour, draw_overlay, wire_colour

POINT_LAYOUT = np.dtype([(name, "<f4") for name in ("x", "y", "z", "rgb")] + [("wire_id", "<u4"), ("damage", "<u4")])
NOWHERE = {"position": fields.vector((math.nan,) * 3)}
ARROW, SPHERE, LINE_STRIP, DELETE_ALL = 0, 2, 4, 3
MARKER_NS = 10**9


@dataclass(frozen=True, eq=False)
class Inspection:
    frame: Frame
    result: Result
    stamp: int
    """Nanoseconds, exactly as the image had them."""

    @property
    def in_image(self) -> Fields:
        return fields.header(self.stamp, self.frame.frame_id)

    @property
    def in_space(self) -> Fields:
        return fields.header(self.stamp, self.result.frame_id)


def seconds(value: float | None) -> Fields:
    return fields.time(max(0, round((value or 0.0) * 1e6)) * 1000)


def target_fields(head: Fields, target: Target | None, refusal: Refusal | None = None) -> Fields:
    if target is None:
        assert refusal is not None
        reason = {"refusal_code": refusal.code.value, "refusal_message": refusal.message}
        return {"header": head, "pose": NOWHERE, "pre_approach": NOWHERE, **reason}
    return {
        "header": head,
        "valid": True,
        "settled": target.settled,
        "valid_until": seconds(target.valid_until),
        "wire_id": target.wire_id,
        "pose": fields.pose(target.position, target.orientation),
        "covariance": target.covariance.ravel(),
        "sigma": target.sigma,
        "pre_approach": fields.pose(target.pre_approach, target.orientation),
        "approach": fields.vector(target.approach),
        "diameter": target.diameter,
        "clearance": target.clearance,
        "unmeasured_share": target.unmeasured_share,
    }


def alarm_fields(head: Fields, alarms: Sequence[Alarm], camera_state: str, detail: str = "") -> Fields:
    listed = [
        {
            "id": alarm.id,
            "label": alarm.label,
            "active": alarm.active,
            "score": alarm.score,
            "box": np.array(alarm.box),
            "first_seen": seconds(alarm.first_seen),
            "last_seen": seconds(alarm.last_seen),
            "has_position": alarm.position is not None,
            **(NOWHERE if alarm.position is None else {"position": fields.vector(alarm.position)}),
        }
        for alarm in alarms
    ]
    return {"header": head, "camera_state": camera_state, "camera_detail": detail, "alarms": listed}


def _target_pose(seen: Inspection) -> Fields | None:
    target = seen.result.target
    return {"header": seen.in_space, "pose": fields.pose(target.position, target.orientation)} if target else None


def _wire(wire: Wire) -> Fields:
    line = [] if wire.centerline is None else [{"x": x, "y": y, "z": z} for x, y, z in wire.centerline.tolist()]
    radius = math.nan if wire.radius is None else wire.radius
    return {"id": wire.id, "score": wire.score, "surface": wire.surface, "centerline": line, "radius": radius}


def _damage(damage: Damage) -> Fields:
    position, orientation = damage.position, damage.orientation
    return {
        "label": damage.label,
        "score": damage.score,
        "wire_id": damage.wire_id or 0,
        "box": np.array(damage.box),
        "has_pose": position is not None,
        "pose": NOWHERE if position is None or orientation is None else fields.pose(position, orientation),
        "extent": math.nan if damage.extent is None else damage.extent,
    }


def _wires(seen: Inspection) -> Fields:
    result = seen.result
    return {
        "header": seen.in_space,
        "wires": list(map(_wire, result.wires)),
        "damage": list(map(_damage, result.damage)),
    }


def _detections(head: Fields, detections: Sequence[Detection]) -> Fields:
    def detection(hit: Detection) -> Fields:
        left, top, right, bottom = hit.box
        centre = {"position": {"x": (left + right) / 2, "y": (top + bottom) / 2}}
        box = {"center": centre, "size_x": right - left, "size_y": bottom - top}
        return {"header": head, "bbox": box, "results": [{"hypothesis": {"class_id": hit.label, "score": hit.score}}]}

    return {"header": head, "detections": list(map(detection, detections))}


def matched_cloud(frame: Frame, result: Result) -> tuple[Floats, Indices, Indices, Indices]:
    """For all wires' measured points: position, colour, wire id, and 1 + the index of the damage shown there."""
    measured = [
        (w.id, w.points, w.point_pixels) for w in result.wires if w.points is not None and w.point_pixels is not None
    ]
    points = np.vstack([np.empty((0, 3)), *(points for _, points, _ in measured)])
    pixels = np.concatenate([np.empty(0, int), *(pixels for _, _, pixels in measured)])
    ids = np.repeat([key for key, _, _ in measured], [len(pixels) for _, _, pixels in measured]).astype(np.uint32)
    damage = np.zeros(len(pixels), np.uint32)
    for number, found in reversed(list(enumerate(result.damage, 1))):
        damage[np.isin(pixels, found.region.pixels)] = number
    return points, frame.rgb.reshape(-1, 3)[pixels], ids, damage


def _points(seen: Inspection) -> Fields:
    points, colours, ids, damage = matched_cloud(seen.frame, seen.result)
    cloud = np.empty(len(points), POINT_LAYOUT)
    cloud["x"], cloud["y"], cloud["z"] = points.T
    cloud["rgb"] = (colours @ np.array([1 << 16, 1 << 8, 1], np.uint32)).view(np.float32)
    cloud["wire_id"], cloud["damage"] = ids, damage
    return fields.cloud(seen.in_space, cloud)


def _mask(seen: Inspection) -> Fields:
    ids = np.zeros((seen.result.height, seen.result.width), np.uint16)
    for wire in seen.result.wires:
        ids.ravel()[wire.region.pixels] = (wire.id - 1) % 65535 + 1
    return fields.image(seen.in_image, ids, "mono16")


def _overlay(seen: Inspection) -> Fields:
    return fields.image(seen.in_image, draw_overlay(seen.frame, seen.result).picture, "rgb8")


def _markers(seen: Inspection) -> Fields:
    markers: list[Fields] = [{"header": seen.in_space, "action": DELETE_ALL}]

    def add(
        name: str, shape: int, colour: Colour, scale: tuple[float, ...], place: Floats | None, line: Floats | None
    ) -> None:
        markers.append(
            {
                "header": seen.in_space,
                "ns": name,
                "id": len(markers),
                "type": shape,
                "pose": fields.pose(np.zeros(3) if place is None else place, np.eye(4)[3]),
                "scale": fields.vector(scale),
                "color": dict(zip("rgba", [value / 255 for value in (*colour, 200)], strict=True)),
                "lifetime": fields.time(MARKER_NS),
                "points": [] if line is None else list(map(fields.vector, line)),
            }
        )

    for wire in seen.result.wires:
        if wire.radius is not None:
            add("wires", LINE_STRIP, wire_colour(wire.id), (2 * wire.radius,), None, wire.centerline)
    for damage in seen.result.damage:
        if damage.extent is not None:
            add("damage", SPHERE, DAMAGE, (max(damage.extent, 0.03),) * 3, damage.position, None)
    if target := seen.result.target:
        add("approach", ARROW, TARGET, (0.01, 0.025, 0.04), None, np.array([target.pre_approach, target.position]))
    return {"markers": markers}


@dataclass(frozen=True)
class View:
    topic: str
    type: str
    build: Callable[[Inspection], Fields | None]
    costly: bool = False
    """Made only while subscribed."""


DETECTIONS = "vision_msgs/msg/Detection2DArray"
WIRE_VIEWS = (
    View(
        "grounding/target",
        "substation_msgs/msg/GroundingTarget",
        lambda seen: target_fields(seen.in_space, seen.result.target, seen.result.refusal),
    ),
    View("grounding/pose", "geometry_msgs/msg/PoseStamped", _target_pose),
    View(
        "grounding/candidates",
        "substation_msgs/msg/GroundingTargetArray",
        lambda seen: {
            "header": seen.in_space,
            "targets": [target_fields(seen.in_space, t) for t in seen.result.candidates],
        },
    ),
    View("damage", DETECTIONS, lambda seen: _detections(seen.in_image, seen.result.damage)),
    View("wires", "substation_msgs/msg/WireArray", _wires, costly=True),
    View("wires/points", CLOUD, _points, costly=True),
    View("wires/mask", IMAGE, _mask, costly=True),
    View("markers", "visualization_msgs/msg/MarkerArray", _markers, costly=True),
    View("wires/overlay", IMAGE, _overlay, costly=True),
)
HAZARD_VIEWS = (
    # A blind camera publishes no list at all, because an empty one would say "no hazard".
    View(
        "hazards",
        DETECTIONS,
        lambda seen: None if seen.result.cannot_see else _detections(seen.in_image, seen.result.hazards),
    ),
    View("hazards/overlay", IMAGE, _overlay, costly=True),
)
ALARMS_TOPIC, ALARMS_TYPE = "hazards/alarms", "substation_msgs/msg/HazardAlarmArray"
