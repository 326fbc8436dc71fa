"""Sensor messages to arrays, in metres and RGB. Takes rclpy's messages and those read from bags alike.

cv_bridge is not used: its builds misread padded rows or fail on current NumPy and OpenCV, and bags need no ROS.
"""

from typing import Any

import cv2
import numpy as np

from ..core.arrays import Floats, Image
from ..core.camera import Camera
from ..core.errors import InputError
from ..core.limits import check_image_size, check_point_count
from .images import COLOUR, decode_picture, eight_bit

Message = Any
COLOUR_ENCODINGS: dict[str, tuple[str, int, int | None]] = {
    **{
        f"{name}{bits}": (f"u{bits // 8}", channels, conversion)
        for bits in (8, 16)
        for name, channels, conversion in (
            ("rgb", 3, None),
            ("bgr", 3, cv2.COLOR_BGR2RGB),
            ("rgba", 4, cv2.COLOR_RGBA2RGB),
            ("bgra", 4, cv2.COLOR_BGRA2RGB),
            ("mono", 1, cv2.COLOR_GRAY2RGB),
            # OpenCV names a Bayer pattern by its second row.
            ("bayer_rggb", 1, cv2.COLOR_BayerBG2RGB),
            ("bayer_bggr", 1, cv2.COLOR_BayerRG2RGB),
            ("bayer_gbrg", 1, cv2.COLOR_BayerGR2RGB),
            ("bayer_grbg", 1, cv2.COLOR_BayerGB2RGB),
        )
    },
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2RGB_YUY2)),
    "8uc1": ("u1", 1, cv2.COLOR_GRAY2RGB),
    "8uc3": ("u1", 3, cv2.COLOR_BGR2RGB),
}
"""For each encoding: the type of a value, the channels, and OpenCV's conversion to RGB."""
DEPTH_ENCODINGS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
POINT_TYPES = {3: "i2", 5: "i4", 7: "f4", 8: "f8"}
PNG_SIGNATURE = b"\x89PNG"
DEPTH_HEADER_BYTES = 12
SAME_ASPECT = 0.01


def stamp_ns(message: Message) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def frame_of(message: Message) -> str:
    """ROS 1 allowed a leading slash that means nothing."""
    return str(message.header.frame_id).lstrip("/")


def encoding_of(message: Message) -> str:
    """The encoding of a raw image, or the one that a compressed image had, in lower case."""
    return str(message.format if hasattr(message, "format") else message.encoding).split(";")[0].strip().lower()


def _pixels(message: Message, kind: str, channels: int) -> Image:
    width, height, step = int(message.width), int(message.height), int(message.step)
    check_image_size(width, height)
    stored = np.dtype((">" if message.is_bigendian else "<") + kind)
    row = width * channels * stored.itemsize
    if step < row:
        raise InputError(f"step is {step}, but a row of {width} {message.encoding} pixels takes {row} bytes")
    if len(message.data) < step * (height - 1) + row:
        raise InputError(f"the buffer has {len(message.data)} bytes, but its header says {step * height}")
    strides = (step, channels * stored.itemsize, stored.itemsize)
    view: Image = np.ndarray((height, width, channels), stored, message.data, strides=strides)
    return np.require(view, kind, ("C", "A"))


def decode_color(message: Message) -> Image:
    """An Image or a CompressedImage as H×W×3 uint8 RGB."""
    encoding = encoding_of(message)
    if hasattr(message, "format"):
        if "compresseddepth" in message.format.lower():
            raise InputError("it is a depth image, not a colour image")
        picture = eight_bit(decode_picture(bytes(message.data), COLOUR | cv2.IMREAD_IGNORE_ORIENTATION))
        if encoding.startswith("bayer") and encoding in COLOUR_ENCODINGS and message.format.split()[-1][:3] != "bgr":
            picture = picture[..., 0]
        else:
            encoding = "rgb8" if message.format.endswith(("compressed rgb8", "compressed rgb16")) else "bgr8"
    elif encoding in COLOUR_ENCODINGS:
        picture = eight_bit(_pixels(message, *COLOUR_ENCODINGS[encoding][:2]))
    else:
        raise InputError(f"the encoding {message.encoding!r} is not a supported colour encoding")
    _, channels, conversion = COLOUR_ENCODINGS[encoding]
    if channels == 2 and picture.shape[1] % 2:
        raise InputError(f"a {encoding} image must have an even width")
    return picture if conversion is None else cv2.cvtColor(picture, conversion)


def decode_depth(message: Message, scale: float = 0.0) -> Floats:
    """An Image or a CompressedImage as H×W float32 metres, NaN where unmeasured.

    `scale` is metres for each unit; 0 means millimetres for integers and metres for floats (REP 118).
    """
    if hasattr(message, "format"):
        values = _compressed_depth(message)
    elif encoding_of(message) in DEPTH_ENCODINGS:
        values = _pixels(message, DEPTH_ENCODINGS[encoding_of(message)], 1)[..., 0]
    else:
        raise InputError(f"{message.encoding!r} holds a picture of depth, not distances: use the 16UC1 or 32FC1 topic")
    with np.errstate(all="ignore"):
        depth = np.multiply(values, scale or (0.001 if values.dtype.kind == "u" else 1.0), dtype=np.float32)
        np.copyto(depth, np.nan, where=(depth <= 0) | (depth == np.inf))
    return depth


def _compressed_depth(message: Message) -> Floats:
    data, description = bytes(message.data), message.format.lower()
    if "rvl" in description:
        raise InputError("RVL-compressed depth is not supported: set the publisher's compressedDepth format to png")
    if data.startswith(b"\xff\xd8"):
        raise InputError("JPEG-compressed depth has lost its distances: use the raw or the compressedDepth topic")
    header = 0 if data.startswith(PNG_SIGNATURE) else DEPTH_HEADER_BYTES
    values = decode_picture(data[header:], cv2.IMREAD_UNCHANGED)
    if values.ndim != 2 or values.dtype != np.uint16:
        raise InputError("the compressed depth is an 8-bit or false-colour picture, not distances")
    if not header:
        return values
    slope, offset = np.frombuffer(data, "<f4", 2, 4)
    # Old publishers name no encoding, and leave these two unset for millimetres.
    if encoding_of(message) == "32fc1" or (encoding_of(message) not in DEPTH_ENCODINGS and slope > 1 and offset < 0):
        with np.errstate(all="ignore"):
            return np.where(values > 0, slope / (values - offset), np.nan)
    return values


def decode_points(message: Message, scale: float = 1.0) -> Floats:
    """A PointCloud2 as N×3 float32 metres, stored column by column. Unmeasured points are NaN or zero."""
    width, height, step = int(message.width), int(message.height), int(message.point_step)
    check_point_count(width * height)
    fields = {field.name: field for field in message.fields}
    columns = np.empty((3, 0), np.float32)
    if not width * height:
        return columns.T
    row_step = int(message.row_step) if height > 1 else width * step
    if step < 1 or row_step < width * step:
        raise InputError(f"row_step {row_step} and point_step {step} do not fit {width} points in a row")
    if len(message.data) < row_step * (height - 1) + width * step:
        raise InputError(f"the buffer has {len(message.data)} bytes, but its header says {row_step * height}")
    columns = np.empty((3, height, width), np.float32)
    for column, name in zip(columns, "xyz", strict=True):
        if name not in fields or fields[name].datatype not in POINT_TYPES:
            raise InputError(f"the cloud has no field {name} of a signed integer or float type")
        stored = np.dtype((">" if message.is_bigendian else "<") + POINT_TYPES[fields[name].datatype])
        if fields[name].offset + stored.itemsize > step:
            raise InputError(f"the cloud's field {name} lies outside its point_step of {step}")
        values: Floats = np.ndarray((height, width), stored, message.data, fields[name].offset, (row_step, step))
        with np.errstate(all="ignore"):
            np.multiply(values, np.float32(scale), out=column, casting="unsafe")
    return columns.reshape(3, -1).T


def info_field(info: Message, name: str) -> Floats:
    """ROS 1 names these fields in capitals."""
    return np.asarray(getattr(info, name if hasattr(info, name) else name.upper()), float)


def decode_camera(info: Message, width: int, height: int, rectified: bool = False) -> Camera:
    """The calibration of a `width`×`height` image, with the CameraInfo's region of interest and binning applied."""
    matrix, distortion = info_field(info, "k").reshape(3, 3), tuple(info_field(info, "d").tolist())
    model = "equidistant" if info.distortion_model == "fisheye" else info.distortion_model or "plumb_bob"
    projection = info_field(info, "p").reshape(3, 4)
    if (rectified or not matrix[0, 0]) and projection[0, 0]:
        matrix = projection
    if rectified or (model != "equidistant" and not any(distortion)) or not distortion:
        distortion, model = (), "plumb_bob"
    roi = info.roi
    full_width, full_height = int(roi.width or info.width or width), int(roi.height or info.height or height)
    focal, centre = matrix.diagonal()[:2].tolist(), (matrix[:2, 2] - (roi.x_offset, roi.y_offset)).tolist()
    camera = Camera(full_width, full_height, focal[0], focal[1], centre[0], centre[1], distortion, model)
    if camera.fault:
        raise InputError(f"the CameraInfo is unusable: {camera.fault}")
    binned = (full_width // max(info.binning_x, 1), full_height // max(info.binning_y, 1))
    if abs(width * binned[1] - height * binned[0]) > SAME_ASPECT * width * binned[1]:
        raise InputError(f"the CameraInfo is for {binned[0]}×{binned[1]}, which does not scale to {width}×{height}")
    return camera if (full_width, full_height) == (width, height) else camera.resized(width, height)
