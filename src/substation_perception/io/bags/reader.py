"""A recording, whatever it is stored in."""

import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ...core.errors import InputError
from ...core.settings import read_yaml
from . import mcap, ros1, sqlite
from .names import METADATA, stored_files
from .part import Channel, Part, Record, zstd
from .types import type_of

CONTAINERS = ((mcap.MAGIC, mcap.open_mcap), (sqlite.MAGIC, sqlite.open_sqlite), (ros1.MAGIC, ros1.open_ros1))
STEP_BYTES = 1 << 16


class Bag:
    """Use as a context manager. `losses` says what could not be read, and may grow while reading."""

    def __init__(self, path: Path) -> None:
        self.path = path.parent if path.name == METADATA else path
        self.losses: list[str] = []
        self._scratch = tempfile.TemporaryDirectory(prefix="substation-")
        self._parts: list[tuple[Path, Part]] = []
        try:
            self._open()
        except BaseException:
            self._scratch.cleanup()
            raise
        self.counts: Counter[str] = Counter()
        self.channels: dict[str, Channel] = {}
        for _, part in self._parts:
            for channel, count in part.counts.items():
                if count:
                    self.counts[channel.topic] += count
                    self.channels[channel.topic] = channel._replace(type=type_of(channel.type))

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for file, part in self._parts:
            try:
                yield from part.records(topics)
            except Exception as error:  # Damage surfaces as any of the libraries' errors.
                self.note_loss(f"{file} is damaged ({type(error).__name__}): the messages after the damage are lost")

    def note_loss(self, loss: str) -> None:
        if loss not in self.losses:
            self.losses.append(loss)

    def _open(self) -> None:
        if not self.path.exists():
            raise InputError(f"{self.path}: no such file or folder")
        files = stored_files(self.path) if self.path.is_dir() else [self.path]
        if not files:
            raise InputError(f"{self.path} holds no .mcap or .db3 file")
        if self.path.is_dir():
            self._check_metadata(files)
        for file in files:
            try:
                part = self._part(self._unpacked(file) if file.suffix == ".zstd" else file)
            except OSError as error:
                raise InputError(f"{file}: {error.strerror}") from None
            if part is None and not self.path.is_dir() and file.stat().st_size > len(sqlite.MAGIC):
                raise InputError(f"{file} is not a ROS bag: expected MCAP, sqlite3 or ROS 1")
            if part is None or part.loss:
                self.note_loss(
                    f"{file}: {part.loss if part else 'it is cut short or damaged, and nothing is readable'}"
                )
            if part is not None:
                self._parts.append((file, part))

    def _check_metadata(self, files: list[Path]) -> None:
        try:
            listed = read_yaml(self.path / METADATA)["rosbag2_bagfile_information"]["relative_file_paths"]
            names = [Path(name).name.removesuffix(".zstd") for name in listed]
        except (InputError, KeyError, TypeError):
            self.note_loss(
                f"{self.path} has no readable {METADATA}: the recording was not closed, so its end may be lost"
            )
            return
        missing = sorted(set(names) - {file.name.removesuffix(".zstd") for file in files})
        if missing and len(files) < len(names):
            self.note_loss(f"{self.path} lacks {', '.join(missing)}: those messages are lost")

    def _unpacked(self, file: Path) -> Path:
        """What a cut leaves of the archive unpacks to a file that is cut short in turn."""
        plain = Path(self._scratch.name) / file.stem
        with zstd.open(file) as packed, plain.open("wb") as out, suppress(EOFError, zstd.ZstdError):
            while block := packed.read1(STEP_BYTES):
                out.write(block)
        return plain

    @staticmethod
    def _part(file: Path) -> Part | None:
        with file.open("rb") as stream:
            start = stream.read(len(sqlite.MAGIC))
        for magic, open_part in CONTAINERS:
            if start.startswith(magic):
                return open_part(file)
        return None
