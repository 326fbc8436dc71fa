"""ROS 2's sqlite3 storage."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from .part import Channel, DamagedError, Part, Record, salvaged
from .sqlite_pages import is_cut_short, surviving_rows

MAGIC = b"SQLite format 3\0"


def _connect(path: Path) -> sqlite3.Connection:
    """Without a journal to replay, the file is opened so that nothing is written beside it."""
    journal = path.with_name(f"{path.name}-wal").exists()
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro{'' if journal else '&immutable=1'}", uri=True)


def open_sqlite(path: Path) -> Part:
    if not is_cut_short(path):
        with suppress(sqlite3.DatabaseError), closing(_connect(path)) as database:
            topics = database.execute("SELECT id, name, type FROM topics")
            channels = {key: Channel.of(name, type_name, False) for key, name, type_name in topics}
            counts = database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id")
            return Part({channels[key]: count for key, count in counts}, lambda names: _read(path, channels, names))
    return salvaged(lambda: _scan(path), "it is cut short or damaged")


def _read(path: Path, channels: dict[int, Channel], topics: Collection[str]) -> Iterator[Record]:
    keys = ",".join(str(int(key)) for key, channel in channels.items() if channel.topic in topics)
    query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({keys}) ORDER BY timestamp, id"
    with closing(_connect(path)) as database:
        for key, time, data in database.execute(query):
            yield Record(channels[key], time, data)


def _scan(path: Path) -> Iterator[Record]:
    """Rows are told apart by their shape, since the pages that say which table they are in may be lost."""
    channels, places = {}, []
    for key, place, values in surviving_rows(path):
        match values:
            case [None, int(topic), int(time), bytes()]:
                places.append((time, key, topic, place))
            case [None, str(name), str(type_name), "cdr", *_]:
                channels[key] = Channel.of(name, type_name, False)
    for time, _, topic, place in sorted(places):
        for _, _, values in surviving_rows(path, place):
            if not isinstance(values[3], bytes):
                raise DamagedError
            yield Record(channels[topic], time, values[3])
