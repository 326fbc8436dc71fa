"""One file of a recording."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["MAX_RECORD_BYTES", "Channel", "DamagedError", "Part", "Record", "read_exactly", "salvaged", "zstd"]
MAX_RECORD_BYTES = 1 << 30


class DamagedError(Exception):
    """The file cannot be read past this point."""


class Channel(NamedTuple):
    topic: str
    type: str
    """In ROS 2's form, such as `sensor_msgs/msg/Image`."""
    ros1: bool

    @classmethod
    def of(cls, topic: str, type_name: str, ros1: bool) -> "Channel":
        package, _, name = type_name.rpartition("/")
        return cls(f"/{topic.lstrip('/')}", type_name if "/" in package else f"{package}/msg/{name}", ros1)


class Record(NamedTuple):
    channel: Channel
    time: int
    """When it was recorded, in nanoseconds."""
    data: bytes


@dataclass(frozen=True)
class Part:
    counts: dict[Channel, int]
    records: Callable[[Collection[str]], Iterator[Record]]
    """The messages on the given topics, in order of time."""
    loss: str | None = None


def salvaged(scan: Callable[[], Iterator[Record]], cause: str) -> Part:
    """A part without a usable index, from a scan that runs until the damage."""

    def records(topics: Collection[str] | None) -> Iterator[Record]:
        try:
            yield from (record for record in scan() if topics is None or record.channel.topic in topics)
        except Exception:  # Damage surfaces as any of the parsers' and decompressors' errors.
            return

    counts = Counter(record.channel for record in records(None))
    return Part(counts, records, f"{cause}: {counts.total()} messages are readable, and any after them are lost")


def read_exactly(stream: BinaryIO, size: int) -> bytes:
    data = stream.read(size) if size <= MAX_RECORD_BYTES else b""
    if len(data) != size:
        raise DamagedError
    return data
