"""Reads rows straight from the pages of a SQLite file that SQLite refuses because its end is missing."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .part import DamagedError, read_exactly

TABLE_LEAF = 13
INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)
Value = int | str | bytes | None
Place = tuple[int, int]
"""A page's number and an offset in it."""


def _number(data: bytes) -> int:
    return int.from_bytes(data, "big")


def _page_size(header: bytes) -> int:
    return 65536 if _number(header[16:18]) == 1 else _number(header[16:18])


def is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        header = file.read(100)
    return len(header) < 100 or path.stat().st_size < _page_size(header) * _number(header[28:32])


def surviving_rows(path: Path, only: Place | None = None) -> Iterator[tuple[int, Place, list[Value]]]:
    """The key, place and values of each complete row of any table; or of the one at `only`."""
    with path.open("rb") as file:
        size = _page_size(file.read(100))
        for number in [only[0]] if only else range(2, path.stat().st_size // size + 1):
            page = _page(file, number, size)
            cells = range(_number(page[3:5]) if page[0] == TABLE_LEAF else 0)
            for offset in [only[1]] if only else [_number(page[8 + 2 * cell : 10 + 2 * cell]) for cell in cells]:
                try:
                    key, payload = _cell(file, page, offset)
                    yield key, (number, offset), _values(payload)
                except (DamagedError, IndexError):
                    continue


def _page(file: BinaryIO, number: int, size: int) -> bytes:
    if number < 1:
        raise DamagedError
    file.seek((number - 1) * size)
    return read_exactly(file, size)


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    value = 0
    for index in range(offset, offset + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[offset + 8], offset + 9


def _cell(file: BinaryIO, page: bytes, offset: int) -> tuple[int, bytes]:
    """The split between a row's own page and its overflow pages is that of SQLite's file format, section 1.6."""
    total, offset = _varint(page, offset)
    key, offset = _varint(page, offset)
    size, local = len(page), total
    if total > size - 35:
        least = (size - 12) * 32 // 255 - 23
        local = least + (total - least) % (size - 4)
        local = local if local <= size - 35 else least
    pieces, following = [page[offset : offset + local]], page[offset + local : offset + local + 4]
    for _ in range(local, total, size - 4):
        overflow = _page(file, _number(following), size)
        following = overflow[:4]
        pieces.append(overflow[4:])
    return key, b"".join(pieces)[:total]


def _values(payload: bytes) -> list[Value]:
    start, offset = _varint(payload, 0)
    header_end = start
    values: list[Value] = []
    while offset < header_end:
        kind, offset = _varint(payload, offset)
        data = payload[start : start + (INTEGER_BYTES[kind] if kind < 12 else (kind - 12) // 2)]
        start += len(data)
        if kind >= 12:
            values.append(data.decode(errors="replace") if kind % 2 else data)
        else:
            values.append(None if kind == 0 else kind - 8 if kind >= 8 else int.from_bytes(data, "big", signed=True))
    return values
