"""Sensor messages in the forms that drivers send."""

import numpy as np

from substation_perception.io import fields
from substation_perception.io.bags.names import CLOUD, COMPRESSED, IMAGE, INFO, TRANSFORMS
from substation_perception.io.bags.writer import build_message
from substation_perception.io.frames import build_frame
from substation_perception.io.pairing import Pairer
from substation_perception.io.profiles import StreamSettings

STAMP = 1_700_000_000 * 10**9


def head(seconds=0.0, frame="color"):
    return fields.header(STAMP + round(seconds * 1e9), frame)


def image(pixels, encoding, header=None, padding=0, big=False):
    stored = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">" if big else "<"))
    rows = np.pad(stored.reshape(len(stored), -1).view(np.uint8), ((0, 0), (0, padding)), constant_values=77)
    content = fields.image(header or head(), pixels, encoding) | {"data": rows.ravel(), "step": rows.shape[1]}
    return build_message(IMAGE, content | {"is_bigendian": int(big)})


def compressed(data, description, header=None):
    content = {"header": header or head(), "format": description, "data": np.frombuffer(bytes(data), np.uint8)}
    return build_message(COMPRESSED, content)


def cloud(points, header=None, kind="<f4", order="xyz", point_padding=0, row_padding=0):
    """`points` is N×3, or H×W×3 for an organised cloud."""
    points = points.reshape(-1, points.shape[-2], 3)
    size = np.dtype(kind).itemsize
    packed = np.ascontiguousarray(points[..., ["xyz".index(name) for name in order]], kind).view(np.uint8)
    packed = np.pad(packed, ((0, 0), (0, 0), (point_padding, 0)))
    rows = np.pad(packed.reshape(len(points), -1), ((0, 0), (0, row_padding)))
    layout = [
        {"name": name, "offset": point_padding + size * index, "datatype": 7 if size == 4 else 8, "count": 1}
        for index, name in enumerate(order)
    ]
    shape = {
        "height": points.shape[0],
        "width": points.shape[1],
        "point_step": packed.shape[2],
        "row_step": rows.shape[1],
    }
    content = {"header": header or head(), "fields": layout, "data": rows.ravel(), "is_dense": True, **shape}
    return build_message(CLOUD, content | {"is_bigendian": kind[0] == ">"})


def info(camera, header=None, **changes):
    return build_message(INFO, fields.camera_info(header or head(), camera) | changes)


def transform(parent, child, matrix, seconds=0.0):
    return build_message(TRANSFORMS, fields.transform(head(seconds, parent), child, matrix))


def back_projected(depth, camera):
    rows, columns = np.indices(depth.shape).reshape(2, -1)
    return (camera.rays(np.column_stack([columns, rows])) * depth.reshape(-1, 1)).reshape(*depth.shape, 3)


def assemble(settings=None, topic="", **messages):
    """The frame that these messages, named by their roles, make."""
    pairer = Pairer(settings or StreamSettings())
    for role, message in messages.items():
        pairer.add(role, message, 50.0)
    return build_frame(pairer.oldest(np.inf, 0), color_topic=topic)
