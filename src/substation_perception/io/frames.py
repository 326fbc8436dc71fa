"""Decodes a pair of messages into a frame, with the depth brought into the colour camera."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..core.arrays import Floats
from ..core.camera import Camera
from ..core.errors import InputError
from ..core.frame import Frame
from ..core.refusal import Refusal, RefusalCode
from .messages import decode_camera, decode_color, decode_depth, decode_points, frame_of, info_field
from .pairing import Pair

NEGLIGIBLE_MOTION = 2e-4
"""Metres or radians."""


def is_rectified(topic: str) -> bool:
    """ROS names a topic whose lens distortion has been removed `rect`; its calibration is P, not K and D."""
    return "rect" in topic.replace("_", "/").split("/") or "rectified" in topic


def build_frame(pair: Pair, source: str = "", color_topic: str = "", depth_topic: str = "") -> Frame:
    """Raises InputError if the colour image is unusable. Any other fault becomes the frame's `no_3d`."""
    message = pair.color.message
    frame = Frame(
        decode_color(message),
        stamp_ns=pair.color.stamp,
        frame_id=frame_of(message),
        source=source,
        lux=pair.lux,
        fixed_frame=pair.settings.fixed_frame.lstrip("/"),
        camera_to_fixed=pair.camera_to_fixed,
        no_3d=pair.no_3d,
    )
    if pair.no_3d is not None or pair.ranges is None or pair.ranges_to_color is None:
        return frame
    height, width = frame.rgb.shape[:2]
    ranges, matrix = pair.ranges.message, pair.ranges_to_color
    code, subject = RefusalCode.NO_CALIBRATION, "The colour camera has no calibration"
    try:
        camera = decode_camera(pair.color_info, width, height, is_rectified(color_topic))
        code, subject = RefusalCode.NO_DEPTH, "The depth cannot be used"
        if hasattr(ranges, "point_step"):
            return replace(
                frame, camera=camera, points=_moved(decode_points(ranges, pair.settings.points_scale), matrix)
            )
        depth = decode_depth(ranges, pair.settings.depth_scale)
        code, subject = RefusalCode.NO_CALIBRATION, "The depth cannot be registered to the colour image"
        if depth.shape == (height, width) and frame_of(ranges) in ("", frame.frame_id) and not _has_own_lens(pair):
            depth_camera = camera
        elif pair.depth_info is None:
            raise InputError(f"it is {depth.shape[1]}×{depth.shape[0]} in {frame_of(ranges)!r}, and has no CameraInfo")
        else:
            depth_camera = decode_camera(pair.depth_info, depth.shape[1], depth.shape[0], is_rectified(depth_topic))
    except InputError as error:
        return replace(frame, no_3d=Refusal(code, f"{subject}: {error}."))
    if depth_camera == camera and np.abs(matrix - np.eye(4)).max() < NEGLIGIBLE_MOTION:
        return replace(frame, camera=camera, depth=depth)
    return replace(frame, camera=camera, points=_moved((_rays(depth_camera) * depth.ravel()).T, matrix))


def _has_own_lens(pair: Pair) -> bool:
    """Whether the depth's CameraInfo, though in the colour camera's frame, gives it other intrinsics."""
    if pair.depth_info is None or frame_of(pair.depth_info) != frame_of(pair.color.message):
        return False
    own = info_field(pair.depth_info, "k")
    return bool(own[0] > 0) and not np.allclose(own, info_field(pair.color_info, "k"))


@lru_cache(1)
def _rays(camera: Camera) -> Floats:
    """3×N, for every pixel."""
    rows, columns = np.divmod(np.arange(camera.width * camera.height), camera.width)
    return np.ascontiguousarray(camera.rays(np.column_stack([columns, rows])).T, np.float32)


def _moved(points: Floats, matrix: Floats) -> Floats:
    """Keeps the storage by columns, which makes projection several times faster."""
    if np.array_equal(matrix, np.eye(4)):
        return points
    x, y, z = points.T
    with np.errstate(all="ignore"):
        x = np.where((x == 0) & (y == 0) & (z == 0), np.nan, x)  # Zeros mark a point that was not measured.
        return np.array([a * x + b * y + c * z + d for a, b, c, d in matrix[:3].astype(np.float32)]).T
