"""A bag as a sequence of frames."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from ...core.errors import InputError
from ...core.frame import Frame
from ..frames import build_frame
from ..pairing import Pairer
from ..profiles import Profile, Topics
from .names import INFO
from .part import Record
from .reader import Bag
from .topics import TopicFinder
from .types import deserialize

PATIENCE = 2.0
"""Seconds of recording that an image waits for its depth and its transform."""
EARLY_INFOS, EARLY_TRANSFORMS = 4, 1000


def timeless_records(bag: Bag, topics: Iterable[str]) -> list[Record]:
    """Static transforms and the first calibrations, which hold from the start however late they were recorded."""
    early: list[Record] = []
    for topic in set(topics):
        if topic.endswith("/tf_static") or bag.channels[topic].type == INFO:
            early += islice(bag.records([topic]), EARLY_INFOS if bag.channels[topic].type == INFO else EARLY_TRANSFORMS)
    return early[::-1]  # The earliest has the last word.


class BagFrames:
    """Every colour image in order. What cannot be read is skipped, and stated in the bag's `losses`."""

    def __init__(self, bag: Bag, profile: Profile, asked: Topics) -> None:
        self.bag, self.settings = bag, profile.stream
        self.topics = TopicFinder(bag).find(asked, profile.topics)
        self._skipped: Counter[str] = Counter()

    def __len__(self) -> int:
        return self.bag.counts[self.topics["color"]]

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def frames(self, listeners: dict[str, Callable[[Record], None]] | None = None) -> Iterator[Frame]:
        """`listeners` receive the messages of further topics as the reading passes them."""
        listeners = listeners or {}
        pairer = Pairer(self.settings, expects_ranges="depth" in self.topics or "points" in self.topics)
        for record in timeless_records(self.bag, self.topics.values()):
            with suppress(InputError):
                self._feed(pairer, record)
        patience = max(PATIENCE, self.settings.max_wait)
        for record in self.bag.records({*self.topics.values(), *listeners}):
            try:
                if record.channel.topic in listeners:
                    listeners[record.channel.topic](record)
                if record.channel.topic == self.topics["color"]:
                    message = deserialize(record)
                    if pairer.jumps_back(message):
                        yield from self._ready(pairer, math.inf, 0)
                    pairer.add("color", message, record.time / 1e9)
                else:
                    self._feed(pairer, record)
            except InputError as error:
                self._skip(str(error))
            yield from self._ready(pairer, record.time / 1e9, patience)
        yield from self._ready(pairer, math.inf, 0)
        for reason, count in self._skipped.items():
            self.bag.note_loss(
                f"{self.bag.path}: {count} {'message was' if count == 1 else 'messages were'} skipped: {reason}"
            )

    def _feed(self, pairer: Pairer, record: Record) -> None:
        roles = [role for role, topic in self.topics.items() if topic == record.channel.topic]
        for role in roles:
            pairer.add(role, deserialize(record), record.time / 1e9)

    def _ready(self, pairer: Pairer, now: float, patience: float) -> Iterator[Frame]:
        while pair := pairer.oldest(now, patience):
            try:
                yield build_frame(pair, str(self.bag.path), self.topics["color"], self.topics.get("depth", ""))
            except InputError as error:
                self._skip(f"{self.topics['color']}: {error}")

    def _skip(self, reason: str) -> None:
        self._skipped[reason if reason in self._skipped or len(self._skipped) < 5 else "for other reasons"] += 1
