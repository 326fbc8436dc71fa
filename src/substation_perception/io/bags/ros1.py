"""ROS 1 `.bag` files."""

import bz2
import io
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import lz4.frame
from rosbags.rosbag1 import Reader

from .part import MAX_RECORD_BYTES, Channel, Part, Record, read_exactly, salvaged

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, CHUNK, CONNECTION = b"\x02", b"\x05", b"\x07"


def open_ros1(path: Path) -> Part:
    counts: Counter[Channel] = Counter()
    try:
        with Reader(path) as reader:
            for connection in reader.connections:
                counts[Channel.of(connection.topic, connection.msgtype, True)] += connection.msgcount
    except Exception:  # The reader meets a cut with errors of many kinds.
        return salvaged(lambda: _scan(path), "it is cut short or was not closed")

    def records(topics: Collection[str]) -> Iterator[Record]:
        with Reader(path) as reader:
            channels = {link.id: Channel.of(link.topic, link.msgtype, True) for link in reader.connections}
            wanted = [link for link in reader.connections if channels[link.id].topic in topics]
            for link, time, data in reader.messages(wanted) if wanted else ():
                yield Record(channels[link.id], time, data)

    return Part(counts, records)


def _scan(path: Path) -> Iterator[Record]:
    channels: dict[bytes, Channel] = {}
    with path.open("rb") as file:
        file.seek(len(MAGIC))
        for header, content in _records(file):
            if header[b"op"] == CONNECTION:
                type_name = _fields(content)[b"type"].decode()
                channels[header[b"conn"]] = Channel.of(header[b"topic"].decode(), type_name, True)
            elif header[b"op"] == MESSAGE:
                time = _number(header[b"time"][:4]) * 10**9 + _number(header[b"time"][4:])
                yield Record(channels[header[b"conn"]], time, content)


def _records(stream: BinaryIO) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while length := stream.read(4):
        header = _fields(read_exactly(stream, _number(length)))
        size = _number(read_exactly(stream, 4))
        if header[b"op"] != CHUNK:
            yield header, read_exactly(stream, size)
            continue
        content = stream.read(min(size or MAX_RECORD_BYTES, MAX_RECORD_BYTES))  # An open chunk's size is still zero.
        if header[b"compression"] != b"none":
            unpacker = bz2.BZ2Decompressor() if header[b"compression"] == b"bz2" else lz4.frame.LZ4FrameDecompressor()
            content = unpacker.decompress(content, MAX_RECORD_BYTES)
        yield from _records(io.BytesIO(content))


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _fields(data: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(data), {}
    while length := stream.read(4):
        name, _, value = read_exactly(stream, _number(length)).partition(b"=")
        fields[name] = value
    return fields
