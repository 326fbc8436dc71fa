"""Finds a camera's topics in a bag, by type and name."""

from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice, takewhile

from ...core.errors import CutShortError, InputError
from ..messages import encoding_of, frame_of
from ..pairing import Role
from ..profiles import Topics
from .names import CLOUD, COMPRESSED, ILLUMINANCE, IMAGE, INFO, TRANSFORMS
from .reader import Bag
from .types import deserialize

TRANSPORTS = ("/compressed", "/compressedDepth")
NOT_CAMERAS = ("/truth/", "/overlay", "/wires/", "/confidence", "/disparity")
"""The simulator's truth, the product's own outputs, and drivers' other images."""
TRIES = 3


def _shared(a: str, b: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(a.split("/"), b.split("/"), strict=False))))


def _base(topic: str) -> str:
    return topic.removesuffix(TRANSPORTS[0]).removesuffix(TRANSPORTS[1])


class TopicFinder:
    def __init__(self, bag: Bag) -> None:
        self.bag = bag
        self._firsts: dict[str, tuple[str, str]] = {}

    def find(self, asked: Topics, suggested: Topics) -> dict[Role, str]:
        """`asked` must be in the bag. `suggested`, from a camera profile, is used where it is."""
        images = self._typed(IMAGE, COMPRESSED)
        images = [topic for topic in images if _base(topic) == topic or _base(topic) not in images]
        depths = [topic for topic in images if self._is_depth(topic)]
        color = self._named(asked.color, suggested.color, IMAGE, COMPRESSED) or self._one(
            "colour image",
            "--color-topic",
            [topic for topic in images if topic not in depths],
            lambda topic: not self._first(topic)[0].startswith(("mono", "8uc1")),
            lambda topic: "rgb" in topic or "color" in topic,
        )
        if color is None:
            held = ", ".join(f"{topic} ({channel.type})" for topic, channel in sorted(self.bag.channels.items()))
            problem = f"{self.bag.path} has no colour image topic; it holds {held or 'no messages'}"
            raise (CutShortError if self.bag.losses else InputError)("; ".join([problem, *self.bag.losses]))

        def same_frame(topic: str) -> bool:
            return self._first(topic)[1] == self._first(color)[1]

        def near(topic: str) -> int:
            return _shared(topic, color)

        points = self._named(asked.points, "", CLOUD)
        depth = self._named(asked.depth, "" if points else suggested.depth, IMAGE, COMPRESSED)
        if not depth and not points:
            points = self._named("", suggested.points, CLOUD)
        if not depth and not points:
            depth = self._one("depth", "--depth-topic", depths, same_frame, near)
        if not depth and not points:
            points = self._one("point cloud", "--points-topic", self._typed(CLOUD), same_frame, near)
        found: dict[Role, str | None] = {
            "color": color,
            "depth": depth,
            "points": points,
            "color_info": self._named(asked.color_info, suggested.color_info, INFO) or self._info(color),
            "depth_info": self._named(asked.depth_info, suggested.depth_info, INFO) or self._info(depth),
            "illuminance": self._named(asked.illuminance, suggested.illuminance, ILLUMINANCE)
            or max(self._typed(ILLUMINANCE), key=near, default=None),
        }
        for role in ("tf", "tf_static"):
            found[role] = max((t for t in self._typed(TRANSFORMS) if t.endswith(f"/{role}")), key=near, default=None)
        return {role: topic for role, topic in found.items() if topic}

    def _typed(self, *types: str) -> list[str]:
        channels = sorted(self.bag.channels.items())
        return [topic for topic, c in channels if c.type in types and not any(word in topic for word in NOT_CAMERAS)]

    def _named(self, asked: str, suggested: str, *types: str) -> str | None:
        name = f"/{(asked or suggested).lstrip('/')}"
        for topic in (name, *(name + transport for transport in TRANSPORTS)):
            if topic in self.bag.channels and self.bag.channels[topic].type in types:
                return topic
        if asked:
            others = ", ".join(self._typed(*types)) or "none"
            raise InputError(f"{self.bag.path} has no {types[0]} topic {asked}; it has {others}")
        return None

    def _one(self, what: str, option: str, topics: list[str], *preferences: Callable[[str], int]) -> str | None:
        for preference in preferences if len(topics) > 1 else ():
            best = max(map(preference, topics))
            topics = [topic for topic in topics if preference(topic) == best]
        if len(topics) > 1:
            raise InputError(
                f"{self.bag.path} has several {what} topics; choose one with {option}: {', '.join(topics)}"
            )
        return topics[0] if topics else None

    def _info(self, image: str | None) -> str | None:
        """The CameraInfo beside the image, in its frame, or in a namespace above it."""
        if image is None:
            return None
        folder = _base(image).rpartition("/")[0]
        infos = self._typed(INFO)
        beside = [topic for topic in infos if topic.rpartition("/")[0] in (folder, _base(image))]
        framed = [topic for topic in infos if self._first(topic)[1] == self._first(image)[1]]
        above = [t for t in infos if image.startswith(t.rpartition("/")[0] + "/")]
        choices = [topic for topic in beside if topic in framed] or beside or framed or above
        return max(choices, key=lambda topic: SequenceMatcher(None, topic, image).ratio(), default=None)

    def _is_depth(self, topic: str) -> bool:
        if self._first(topic)[0] in ("16uc1", "32fc1", "64fc1") or topic.endswith(TRANSPORTS[1]):
            return True
        # A camera may be called `depth_camera`, so the last part of the name that tells decides.
        telling = [part for part in topic.lower().split("/") if any(word in part for word in ("depth", "color", "rgb"))]
        return bool(telling) and "depth" in telling[-1] and "depth_cam" not in telling[-1]

    def _first(self, topic: str) -> tuple[str, str]:
        """The encoding and the frame of the topic's first readable message."""
        if topic not in self._firsts:
            self._firsts[topic] = ("", "")
            for record in islice(self.bag.records([topic]), TRIES):
                with suppress(InputError):
                    message = deserialize(record)
                    is_image = self.bag.channels[topic].type in (IMAGE, COMPRESSED)
                    self._firsts[topic] = (encoding_of(message) if is_image else "", frame_of(message))
                    break
        return self._firsts[topic]
