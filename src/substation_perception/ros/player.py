"""Replays a bag to topics."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from ..core.errors import InputError
from ..io import fields
from ..io.bags.frames import timeless_records
from ..io.bags.names import COMPRESSED, IMAGE, INFO
from ..io.bags.part import Record
from ..io.bags.reader import Bag
from ..io.bags.topics import TopicFinder
from ..io.bags.types import as_cdr, typestore
from ..io.frames import is_rectified
from ..io.node_settings import INPUT_TOPICS
from ..io.profiles import Profile, Topics
from .messages import build, message_class

CLOCK = "rosgraph_msgs/msg/Clock"
CLOCK_PERIOD, DISCOVERY_SECONDS, LONGEST_WAIT = 0.05, 1.0, 60.0
QUEUE = 5
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@dataclass(frozen=True)
class Route:
    source: str
    name: str
    rectify: bool = False
    """A rectified image loses the name that says so, so its CameraInfo is rewritten to say it instead."""


def routes(bag: Bag, profile: Profile, asked: Topics, listened: Topics) -> list[Route]:
    """From the camera's topics in the bag to those that the nodes listen to: `listened`, or else their defaults."""
    found = TopicFinder(bag).find(asked, profile.topics)
    return list(
        {
            Route(source, getattr(listened, role, "") or INPUT_TOPICS[role], rectify)
            for role, source in found.items()
            for rectify in [role.endswith("_info") and is_rectified(found.get(role.removesuffix("_info"), ""))]  # type: ignore[call-overload]
        }
    )


class Player(Node):
    """`connected` None publishes every topic whose type is installed, under its own name."""

    def __init__(self, bag: Bag, connected: list[Route] | None, clock: bool, stop: threading.Event) -> None:
        super().__init__("substation_play", start_parameter_services=False)
        self._bag, self._stop = bag, stop
        self._routes: dict[str, list[tuple[Route, Any]]] = {}
        self._images: list[Any] = []
        for route in connected or [Route(topic, topic) for topic in bag.channels if not (clock and topic == "/clock")]:
            type_name = bag.channels[route.source].type
            try:
                latched = type_name == INFO or route.source.endswith("/tf_static")
                publisher = self.create_publisher(message_class(type_name), route.name, LATCHED if latched else QUEUE)
            except Exception:  # Neither an unknown type nor a name that ROS 2 forbids may stop the others.
                self.get_logger().info(f"Skipping {route.source}: its type {type_name} or its name is not usable here")
                continue
            self._routes.setdefault(route.source, []).append((route, publisher))
            if type_name in (IMAGE, COMPRESSED):
                self._images.append(publisher)
        if not self._routes:
            raise InputError(f"{bag.path} holds no message that can be published")
        self._clock_publisher = self.create_publisher(message_class(CLOCK), "/clock", 1) if clock else None
        self._timeless = timeless_records(bag, self._routes)

    def wait_for(self, subscribers: int) -> None:
        """Until an image topic has that many, or for a moment of discovery if none is asked for."""
        deadline = time.monotonic() + LONGEST_WAIT
        while max((each.get_subscription_count() for each in self._images), default=subscribers) < subscribers:
            if self._stop.wait(0.05) or time.monotonic() > deadline:
                break
        self._stop.wait(DISCOVERY_SECONDS)

    def play(self, rate: float, sent: Callable[[Record], None] | None = None) -> None:
        """Once through. Static transforms and calibrations go first, however late they were recorded."""
        for record in self._timeless:
            self._publish(record)
        start, first, last_tick = time.monotonic(), None, -np.inf
        for record in self._bag.records(self._routes):
            first = record.time if first is None else first
            due = start + (record.time - first) / 1e9 / rate
            while not self._stop.is_set():
                now = time.monotonic()
                if self._clock_publisher is not None and now - last_tick >= CLOCK_PERIOD:
                    last_tick, played = now, first + round((min(now, due) - start) * rate * 1e9)
                    self._clock_publisher.publish(build(CLOCK, {"clock": fields.time(played)}))
                if now >= due:
                    break
                self._stop.wait(min(due - now, CLOCK_PERIOD))
            if self._stop.is_set():
                return
            if sent is not None:
                sent(record)
            self._publish(record)
        # A loop keeps the usual gap between its last frame and its first.
        self._stop.wait(
            max(0.02, (time.monotonic() - start) / max(1, max(self._bag.counts[t] for t in self._routes) - 1))
        )

    def finish(self) -> None:
        for publisher in self._images if not self._stop.is_set() else ():
            publisher.wait_for_all_acked(Duration(seconds=1))

    def _publish(self, record: Record) -> None:
        try:
            data = as_cdr(record)
        except InputError as error:
            self._bag.note_loss(f"{self._bag.path}: {error}")
            return
        for route, publisher in self._routes[record.channel.topic]:
            publisher.publish(_rectified(data) if route.rectify else data)


def _rectified(data: bytes) -> bytes:
    with suppress(Exception):  # A corrupt message is passed on as it is.
        info: Any = typestore().deserialize_cdr(data, INFO)
        info.k = info.p.reshape(3, 4)[:, :3].ravel() if info.p[0] else info.k
        info.d, info.distortion_model = np.zeros(5), "plumb_bob"
        return bytes(typestore().serialize_cdr(info, INFO))
    return data
