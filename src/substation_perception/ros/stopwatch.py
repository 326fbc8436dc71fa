"""The nodes' delay from an image being sent until its target is heard, for `substation benchmark`."""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..io.bags.part import Record
from ..io.bags.reader import Bag
from ..io.messages import Message, stamp_ns
from ..io.profiles import Profile, Topics
from ..io.views import WIRE_VIEWS
from .player import Player, routes
from .processes import Listener, isolate, node_process, wait_until
from .replay import START_SECONDS
from .session import ros_session

TARGET = WIRE_VIEWS[0]


def time_nodes(path: Path, tasks: tuple[str, ...], parameters: dict[str, Any], passes: int) -> list[float]:
    """Seconds for each image that was answered. The bag plays `passes` times, after once to warm up."""
    namespace, sent, delays = isolate(), dict[int, float](), list[float]()

    def note(record: Record) -> None:
        if record.channel.topic == "/color/image":
            sent[record.time] = time.monotonic()

    def hear(message: Message) -> None:
        if stamp_ns(message) in sent:
            delays.append(time.monotonic() - sent.pop(stamp_ns(message)))

    with Bag(path) as bag, ros_session(["--ros-args", "-r", f"__ns:={namespace}"]) as stop, ExitStack() as stack:
        nodes = [stack.enter_context(node_process(task, namespace, parameters)) for task in tasks]
        listener = stack.enter_context(Listener(namespace))
        listener.listen(TARGET.topic, TARGET.type, hear)
        player = Player(bag, routes(bag, Profile(), Topics(), Topics()), clock=False, stop=stop)
        stack.callback(player.destroy_node)
        wait_until(
            lambda: listener.count_subscribers("color/image") == len(nodes), "the nodes", START_SECONDS, nodes, stop
        )
        player.wait_for(len(nodes))
        player.play(1.0)
        for _ in range(passes):
            player.play(1.0, note)
        if stop.wait(0.3):
            raise KeyboardInterrupt
    return delays
