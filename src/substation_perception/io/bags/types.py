"""The standard message types, as bags serialise them. No bag needs to carry their definitions."""

from functools import cache

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ...core.errors import InputError
from ..messages import Message
from .names import TRANSFORMS
from .part import MAX_RECORD_BYTES, Record, zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@cache
def typestore(ros1: bool = False) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    if TRANSFORMS not in store.types:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TRANSFORMS))
    return store


def type_of(record_type: str) -> str:
    return TRANSFORMS if record_type == "tf/msg/tfMessage" else record_type


def _payload(record: Record) -> bytes:
    """ROS 2 may compress each message on its own."""
    if not record.channel.ros1 and record.data.startswith(ZSTD_MAGIC):
        return bytes(zstd.ZstdDecompressor().decompress(record.data, MAX_RECORD_BYTES))
    return record.data


def deserialize(record: Record) -> Message:
    store, name = typestore(record.channel.ros1), type_of(record.channel.type)
    try:
        return (store.deserialize_ros1 if record.channel.ros1 else store.deserialize_cdr)(_payload(record), name)
    except Exception:  # The generated parsers fail with whatever error the bytes lead to.
        raise InputError(f"a message on {record.channel.topic} is corrupt") from None


def as_cdr(record: Record) -> bytes:
    """The message as ROS 2 sends it."""
    try:
        data = _payload(record)
        return bytes(typestore().ros1_to_cdr(data, type_of(record.channel.type)) if record.channel.ros1 else data)
    except Exception:  # As in `deserialize`.
        raise InputError(f"a message on {record.channel.topic} is corrupt") from None
