"""Checks of the arrays that a program hands to the pipeline."""

from dataclasses import replace
from typing import Any

import numpy as np

from .arrays import Mask
from .errors import InputError
from .frame import Frame
from .limits import check_image_size, check_point_count


def _described(value: Any) -> str:
    return f"{'×'.join(map(str, value.shape))} {value.dtype}" if isinstance(value, np.ndarray) else type(value).__name__


def checked_mask(mask: Mask, name: str, shape: tuple[int, ...] | None = None) -> Mask:
    """Integer masks count wherever they are not zero."""
    if not isinstance(mask, np.ndarray) or mask.ndim != 2 or mask.dtype.kind not in "biu":
        raise InputError(f"{name} must be an H×W bool array, not {_described(mask)}")
    if shape not in (None, mask.shape):
        raise InputError(f"{name} is {_described(mask)}, which is not the size of the wire mask")
    check_image_size(mask.shape[1], mask.shape[0])
    return np.ascontiguousarray(mask != 0)


def checked_frame(frame: Frame, pack: bool = True) -> Frame:
    """The frame with packed float32 depth, and with a packed image unless `pack` is off."""
    rgb, depth, points = frame.rgb, frame.depth, frame.points
    if not isinstance(rgb, np.ndarray) or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8:
        raise InputError(f"rgb must be an H×W×3 uint8 array, not {_described(rgb)}")
    check_image_size(rgb.shape[1], rgb.shape[0])
    if depth is not None:
        if not isinstance(depth, np.ndarray) or depth.shape != rgb.shape[:2] or depth.dtype.kind != "f":
            raise InputError(f"depth must be {rgb.shape[0]}×{rgb.shape[1]} float metres, not {_described(depth)}")
        with np.errstate(over="ignore"):
            depth = np.ascontiguousarray(depth, np.float32)
    if points is not None:
        if not isinstance(points, np.ndarray) or points.shape[-1:] != (3,) or points.dtype.kind != "f":
            raise InputError(f"points must be N×3 float metres, not {_described(points)}")
        check_point_count(points.size // 3)
        points = points.reshape(-1, 3).astype(np.promote_types(points.dtype, np.float32), copy=False)
    return replace(frame, rgb=np.ascontiguousarray(rgb) if pack else rgb, depth=depth, points=points)
