"""MCAP files of either profile."""

import io
import struct
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import lz4.frame
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Channel as McapChannel
from mcap.records import Message, Schema

from .part import MAX_RECORD_BYTES, Channel, Part, Record, read_exactly, salvaged, zstd

MAGIC = b"\x89MCAP0\r\n"


def _channel(channel: McapChannel, schema: Schema | None) -> Channel:
    known = schema is not None and channel.message_encoding in ("cdr", "ros1")
    return Channel.of(channel.topic, schema.name if schema and known else "unknown", channel.message_encoding == "ros1")


def open_mcap(path: Path) -> Part:
    with path.open("rb") as file:
        file.seek(-len(MAGIC), io.SEEK_END)
        closed = file.read() == MAGIC and file.tell() > 2 * len(MAGIC)
        file.seek(0)
        try:
            summary = SeekingReader(file).get_summary() if closed else None
        except Exception:  # A damaged index fails with errors of many kinds.
            summary, closed = None, False
    if summary is None or summary.statistics is None or not summary.chunk_indexes:
        part = salvaged(lambda: _scan(path), "it is cut short or damaged")
        return Part(part.counts, part.records) if closed else part
    channels = {
        key: _channel(channel, summary.schemas.get(channel.schema_id)) for key, channel in summary.channels.items()
    }
    counts = dict.fromkeys(channels.values(), 0)
    for key, count in summary.statistics.channel_message_counts.items():
        counts[channels[key]] += count

    def records(topics: Collection[str]) -> Iterator[Record]:
        names = [summary.channels[key].topic for key, channel in channels.items() if channel.topic in topics]
        with path.open("rb") as file:
            for _, _, message in SeekingReader(file, validate_crcs=True).iter_messages(names) if names else ():
                yield Record(channels[message.channel_id], message.log_time, message.data)

    return Part(counts, records)


def _scan(path: Path) -> Iterator[Record]:
    schemas: dict[int, Schema] = {}
    channels: dict[int, Channel] = {}
    with path.open("rb") as file:
        file.seek(len(MAGIC))
        for opcode, content in _records(file):
            stream = ReadDataStream(io.BytesIO(content))
            if opcode == Opcode.SCHEMA:
                schema = Schema.read(stream)
                schemas[schema.id] = schema
            elif opcode == Opcode.CHANNEL:
                channel = McapChannel.read(stream)
                channels[channel.id] = _channel(channel, schemas.get(channel.schema_id))
            elif opcode == Opcode.MESSAGE:
                message = Message.read(stream, len(content))
                yield Record(channels[message.channel_id], message.log_time, message.data)


def _records(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Unlike the library's reader, this also opens a chunk that is cut short."""
    while header := stream.read(9):
        opcode, size = struct.unpack("<BQ", header)
        if opcode != Opcode.CHUNK:
            yield opcode, read_exactly(stream, size)
            continue
        chunk = io.BytesIO(stream.read(min(size, MAX_RECORD_BYTES)))
        compression = chunk.read(struct.unpack("<28xI", chunk.read(32))[0])
        content = chunk.read()[8:]
        if compression:
            unpacker = zstd.ZstdDecompressor() if compression == b"zstd" else lz4.frame.LZ4FrameDecompressor()
            content = unpacker.decompress(content, MAX_RECORD_BYTES)
        yield from _records(io.BytesIO(content))
