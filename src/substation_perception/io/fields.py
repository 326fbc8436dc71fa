"""Standard messages as nested dicts, from which both rclpy's messages and a bag's are built."""

from typing import Any

import numpy as np

from ..core.arrays import Floats, Image
from ..core.camera import Camera
from ..core.geometry import quaternion_from_rotation

Fields = dict[str, Any]


def time(nanoseconds: int) -> Fields:
    return dict(zip(("sec", "nanosec"), divmod(nanoseconds, 10**9), strict=True))


def header(stamp: int, frame_id: str) -> Fields:
    return {"stamp": time(stamp), "frame_id": frame_id}


def vector(values: Floats | tuple[float, ...]) -> Fields:
    """A point, a vector or a quaternion."""
    return dict(zip("xyzw", map(float, values), strict=False))


def pose(position: Floats, orientation: Floats) -> Fields:
    return {"position": vector(position), "orientation": vector(orientation)}


def image(head: Fields, pixels: Image, encoding: str) -> Fields:
    packed = np.ascontiguousarray(pixels)
    size = {"height": packed.shape[0], "width": packed.shape[1], "step": packed[0].nbytes}
    return {"header": head, "encoding": encoding, "data": packed.reshape(-1).view(np.uint8), **size}


def camera_info(head: Fields, camera: Camera) -> Fields:
    return {
        "header": head,
        "width": camera.width,
        "height": camera.height,
        "distortion_model": camera.model,
        "d": np.array(camera.distortion or (0.0,) * 5),
        "k": camera.matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": np.column_stack([camera.matrix, np.zeros(3)]).ravel(),
    }


def transform(head: Fields, child: str, matrix: Floats) -> Fields:
    """A TFMessage with one transform, which takes points from `child` to the header's frame."""
    motion = {"translation": vector(matrix[:3, 3]), "rotation": vector(quaternion_from_rotation(matrix[:3, :3]))}
    return {"transforms": [{"header": head, "child_frame_id": child, "transform": motion}]}


def cloud(head: Fields, points: Floats) -> Fields:
    """An unorganised cloud from a structured array of float32, uint32 and uint8 fields."""
    codes = {"<f4": 7, "<u4": 6, "|u1": 2}
    assert points.dtype.fields is not None
    return {
        "header": head,
        "height": 1,
        "width": len(points),
        "fields": [
            {"name": name, "offset": layout[1], "datatype": codes[layout[0].str], "count": 1}
            for name, layout in points.dtype.fields.items()
        ],
        "point_step": points.itemsize,
        "row_step": points.nbytes,
        "data": points.view(np.uint8),
        "is_dense": True,
    }
