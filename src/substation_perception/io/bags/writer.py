"""Writes a ROS 2 bag in MCAP, with its message definitions."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from mcap.writer import CompressionType, Writer
from rosbags.interfaces import Nodetype

from ..fields import Fields
from .names import METADATA
from .types import typestore

METADATA_VERSION = 5
"""The newest that Humble reads."""
LATCHED = (
    "- history: 1\n  depth: 1\n  reliability: 1\n  durability: 1\n"
    + "".join(f"  {name}:\n    sec: 0\n    nsec: 0\n" for name in ("deadline", "lifespan", "liveliness_lease_duration"))
    + "  liveliness: 1\n  avoid_ros_namespace_conventions: false\n"
)
_EMPTY = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}
_ARRAYS = {"byte": "uint8", "char": "uint8", "octet": "uint8"}


def build_message(type_name: str, fields: Fields) -> Any:
    """A message from nested dicts. Fields that are left out are zero or empty."""
    store = typestore()
    values = {name: _value(kind, detail, fields.get(name)) for name, (kind, detail) in store.fielddefs[type_name][1]}
    return store.types[type_name](**values)


def _value(kind: Nodetype, detail: Any, value: Any) -> Any:
    if kind == Nodetype.BASE:
        return _EMPTY.get(detail[0], 0) if value is None else value
    if kind == Nodetype.NAME:
        return build_message(detail, value or {})
    (inner_kind, inner), length = detail
    if inner_kind == Nodetype.BASE and inner[0] != "string":
        dtype = _ARRAYS.get(inner[0], inner[0])
        return np.zeros(length * (kind == Nodetype.ARRAY), dtype) if value is None else np.asarray(value, dtype).ravel()
    return [_value(inner_kind, inner, item) for item in value or ()]


class BagWriter:
    """Use as a context manager. `folder` must not hold a bag yet."""

    def __init__(self, folder: Path, compress: bool = True) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"{folder.resolve().name}_0.mcap"
        self._file = self._path.open("xb")
        self._writer = Writer(self._file, compression=CompressionType.LZ4 if compress else CompressionType.NONE)
        self._writer.start("ros2", "substation_perception")
        self._topics: dict[str, dict[str, Any]] = {}
        self._span: tuple[int, int] | None = None

    def __enter__(self) -> "BagWriter":
        return self

    def write(self, topic: str, type_name: str, time: int, fields: Fields) -> None:
        store = typestore()
        if topic not in self._topics:
            definition = store.generate_msgdef(type_name, ros_version=2)[0]
            schema = self._writer.register_schema(type_name, "ros2msg", definition.encode())
            quality = {"offered_qos_profiles": LATCHED if topic.endswith("/tf_static") else ""}
            self._topics[topic] = {
                "channel": self._writer.register_channel(topic, "cdr", schema, quality),
                "topic_metadata": {"name": topic, "type": type_name, "serialization_format": "cdr", **quality},
                "message_count": 0,
            }
        data = bytes(store.serialize_cdr(build_message(type_name, fields), type_name))
        self._writer.add_message(self._topics[topic]["channel"], time, data, time)
        self._topics[topic]["message_count"] += 1
        self._span = (time, time) if self._span is None else (min(self._span[0], time), max(self._span[1], time))

    def __exit__(self, *_: object) -> None:
        with self._file:
            self._writer.finish()
        first, last = self._span or (0, 0)
        topics = [{key: value for key, value in topic.items() if key != "channel"} for topic in self._topics.values()]
        timing = {
            "starting_time": {"nanoseconds_since_epoch": first},
            "duration": {"nanoseconds": last - first},
            "message_count": sum(topic["message_count"] for topic in topics),
        }
        content = {
            "version": METADATA_VERSION,
            "storage_identifier": "mcap",
            "relative_file_paths": [self._path.name],
            "compression_format": "",
            "compression_mode": "",
            "topics_with_message_count": topics,
            "files": [{"path": self._path.name, **copy.deepcopy(timing)}],
            **timing,
        }
        text = yaml.safe_dump({"rosbag2_bagfile_information": content})
        (self._path.parent / METADATA).write_text(text, encoding="utf-8")
