"""Subscriptions that follow their publishers' type and quality of service."""

import difflib
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ..io.bags.names import CLOUD, COMPRESSED, ILLUMINANCE, IMAGE, INFO, TRANSFORMS
from ..io.messages import Message
from ..io.node_settings import INPUT_TOPICS
from ..io.pairing import Role
from ..io.profiles import Topics
from .messages import message_class

TYPES: dict[Role, tuple[str, ...]] = {
    "color": (IMAGE, COMPRESSED),
    "color_info": (INFO,),
    "depth": (IMAGE, COMPRESSED),
    "depth_info": (INFO,),
    "points": (CLOUD,),
    "illuminance": (ILLUMINANCE,),
    "tf": (TRANSFORMS,),
    "tf_static": (TRANSFORMS,),
}
TRANSPORTS: dict[Role, tuple[str, ...]] = {"color": ("/compressed",), "depth": ("/compressedDepth", "/compressed")}
QUEUES: dict[Role, int] = {"color": 2, "depth": 3, "points": 2, "tf": 100, "tf_static": 100}
LATCHABLE: tuple[Role, ...] = ("color_info", "depth_info", "tf_static")
"""An image from before the node started is of no use, but a calibration is."""


class Link(NamedTuple):
    topic: str
    type: str
    reliable: bool
    latched: bool


class Inputs:
    """Call `refresh` often. A reliable publisher is matched reliably, since large best-effort messages get lost."""

    def __init__(self, node: Node, topics: Topics, receive: Callable[[Role, Message], None]) -> None:
        self._node, self._receive = node, receive
        self._subscriptions: dict[Role, dict[Link, Any]] = {role: {} for role in INPUT_TOPICS}
        self.names: dict[Role, str] = {}
        for role, name in INPUT_TOPICS.items():
            resolved = node.resolve_topic_name(name)
            remapped = resolved != node.resolve_topic_name(name, only_expand=True)
            self.names[role] = resolved if remapped else node.resolve_topic_name(getattr(topics, role, "") or name)
        self.published: set[Role] = set()
        self.refresh()

    def refresh(self) -> None:
        published = set()
        for role, current in self._subscriptions.items():
            wanted = self._links(role)
            if wanted:
                published.add(role)
            elif current:
                continue  # A publisher that restarts will most likely be the same again.
            wanted = wanted or {Link(self.names[role], TYPES[role][0], True, role == "tf_static")}
            for link in current.keys() - wanted:
                self._node.destroy_subscription(current.pop(link))
            for link in wanted - current.keys():
                quality = QoSProfile(
                    depth=QUEUES.get(role, 5),
                    reliability=ReliabilityPolicy.RELIABLE if link.reliable else ReliabilityPolicy.BEST_EFFORT,
                    durability=DurabilityPolicy.TRANSIENT_LOCAL if link.latched else DurabilityPolicy.VOLATILE,
                )
                current[link] = self._node.create_subscription(
                    message_class(link.type), link.topic, self._callback(role), quality
                )
        self.published = published

    def close(self) -> None:
        for current in self._subscriptions.values():
            while current:
                self._node.destroy_subscription(current.popitem()[1])

    def explain_silence(self, role: Role) -> str:
        name = self.names[role]
        publishers = self._node.get_publishers_info_by_topic(name)
        who = ", ".join(
            f"{each.node_namespace.rstrip('/')}/{each.node_name} ({each.topic_type})" for each in publishers
        )
        others = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if topic != name and set(types) & set(TYPES[role]) and self._node.count_publishers(topic)
        ]
        others = [topic for topic in others if not topic.endswith(("/overlay", "/wires/mask"))]
        similar = ", ".join(difflib.get_close_matches(name, others, n=6, cutoff=0))
        return f"Nothing arrives on {name}. Its publishers: {who or 'none'}. Similar topics: {similar or 'none'}."

    def _callback(self, role: Role) -> Callable[[Message], None]:
        return lambda message: self._receive(role, message)

    def _links(self, role: Role) -> set[Link]:
        for topic in (self.names[role] + suffix for suffix in ("", *TRANSPORTS.get(role, ()))):
            publishers = self._node.get_publishers_info_by_topic(topic)
            for type_name in TYPES[role]:
                offers = [each.qos_profile for each in publishers if each.topic_type == type_name]
                if offers:
                    reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
                    latched = {
                        role in LATCHABLE and offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers
                    }
                    return {Link(topic, type_name, reliable, each) for each in latched}
        return set()
