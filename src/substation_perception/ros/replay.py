"""Live evaluation: a bag played through the nodes, and their messages read back into results."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.frame import Frame
from ..core.refusal import Refusal, RefusalCode
from ..core.region import Region
from ..core.result import Alarm, Damage, Detection, Result, Target, Wire
from ..evaluation.judge import Outcome
from ..evaluation.overlap import LOWEST_SCORE
from ..evaluation.runner import Job
from ..io.bags.part import Record
from ..io.bags.reader import Bag
from ..io.bags.types import deserialize
from ..io.messages import Message, stamp_ns
from ..io.profiles import Profile, Topics
from ..io.views import ALARMS_TOPIC, ALARMS_TYPE, HAZARD_VIEWS, WIRE_VIEWS
from ..wires.locator import blank_result
from .player import Player, routes
from .processes import Listener, isolate, node_process, wait_until
from .session import ros_session

NEEDED = {"wires": ("grounding/target", "wires", "wires/mask"), "hazards": (ALARMS_TOPIC, "hazards")}
"""The first of each times the task."""
TYPES = {view.topic: view.type for view in WIRE_VIEWS + HAZARD_VIEWS} | {ALARMS_TOPIC: ALARMS_TYPE}
START_SECONDS, DRAIN_SECONDS = 60.0, 1.0


def replay(job: Job) -> Callable[[Frame], Outcome]:
    """Plays the whole bag in real time. The function returned gives the nodes' outcome for any of its frames."""
    namespace, sent = isolate(), dict[int, float]()
    heard: dict[int, dict[str, tuple[float, Any]]] = defaultdict(dict)

    def hear(topic: str, message: Message) -> None:
        if not _is_notice(topic, message):
            content = _wire_pixels(message) if topic == "wires/mask" else message
            heard[stamp_ns(message)].setdefault(topic, (time.monotonic(), content))

    with Bag(job.path) as bag, ros_session(["--ros-args", "-r", f"__ns:={namespace}"]) as stop, ExitStack() as stack:
        # The nodes get the profile's settings as parameters, and listen on their default names.
        connected = routes(bag, job.profile, job.topics, Topics())
        color = next(route.source for route in connected if route.name == "color/image")

        def note_sending(record: Record) -> None:
            if record.channel.topic == color:
                now = time.monotonic()
                with suppress(InputError):
                    sent.setdefault(stamp_ns(deserialize(record)), now)

        nodes = [
            stack.enter_context(node_process(task, namespace, _parameters(job, task, job.profile)))
            for task in job.tasks
        ]
        listener = stack.enter_context(Listener(namespace))
        topics = [topic for task in job.tasks for topic in NEEDED[task]]
        for topic in topics:
            listener.listen(topic, TYPES[topic], partial(hear, topic))
        player = Player(bag, connected, clock=True, stop=stop)
        stack.callback(player.destroy_node)
        wait_until(lambda: all(map(listener.count_publishers, topics)), "the nodes", START_SECONDS, nodes, stop)
        player.wait_for(len(nodes))
        player.play(1.0, note_sending)
        if stop.wait(DRAIN_SECONDS):
            raise KeyboardInterrupt

    def outcome(frame: Frame) -> Outcome:
        stamp, result, seconds = frame.stamp_ns or 0, blank_result(frame), {}
        messages = {topic: content for topic, (_, content) in heard[stamp].items()}
        if stamp in sent and all(topic in messages for topic in NEEDED["wires"]):
            result, seconds["wires"] = _with_wires(result, messages), heard[stamp]["grounding/target"][0] - sent[stamp]
        if stamp in sent and ALARMS_TOPIC in messages:
            result, seconds["hazards"] = _with_hazards(result, messages), heard[stamp][ALARMS_TOPIC][0] - sent[stamp]
        return Outcome(result, seconds)

    return outcome


def _parameters(job: Job, task: Any, profile: Profile) -> dict[str, Any]:
    own = profile.grounding if task == "wires" else profile.alarms
    shared = {name: job.inspector[name] for name in ("threads", "device")}
    files = {"model": str(job.model(task)), "lux_calibration": str(job.inspector["lux_calibration"] or "")}
    settings = profile.stream.model_dump(mode="json") | own.model_dump(mode="json")
    return settings | shared | files | {"min_score": LOWEST_SCORE, "use_sim_time": True}


def _is_notice(topic: str, message: Message) -> bool:
    """A node's word that no image has come answers no frame, though the bag's clock may give it a frame's stamp."""
    if topic == ALARMS_TOPIC:
        return bool(message.camera_state == "SILENT")
    return topic == "grounding/target" and message.refusal_code == RefusalCode.STALE_INPUT.value


def _wire_pixels(mask: Message) -> dict[int, Floats]:
    ids = np.frombuffer(mask.data, np.uint16)
    pixels = np.flatnonzero(ids).astype(np.int32)
    return {int(key): pixels[ids[pixels] == key] for key in np.unique(ids[pixels])}


def values_of(vector: Message) -> Floats:
    """A point, a vector or a quaternion as an array."""
    return np.array([getattr(vector, name) for name in "xyzw" if hasattr(vector, name)])


def read_target(message: Message) -> Target | None:
    if not message.valid:
        return None
    return Target(
        message.wire_id,
        values_of(message.pose.position),
        values_of(message.pose.orientation),
        message.sigma,
        np.reshape(message.covariance, (6, 6)),
        message.diameter,
        message.clearance,
        message.unmeasured_share,
        values_of(message.approach),
        values_of(message.pre_approach.position),
        settled=message.settled,
    )


def _with_wires(result: Result, messages: dict[str, Any]) -> Result:
    shape, pixels, answer = (result.height, result.width), messages["wires/mask"], messages["grounding/target"]
    wires = tuple(
        Wire(wire.id, wire.score, Region(pixels[wire.id].astype(int), shape), wire.surface)
        for wire in messages["wires"].wires
        if wire.id in pixels
    )
    unknown = Region(np.empty(0, int), shape)
    damage = tuple(
        Damage(
            d.label,
            d.score,
            tuple(d.box),
            unknown,
            d.wire_id or None,
            values_of(d.pose.position) if d.has_pose else None,
        )
        for d in messages["wires"].damage
    )
    refusal = None if answer.valid else Refusal(RefusalCode(answer.refusal_code), answer.refusal_message)
    return replace(result, wires=wires, damage=damage, target=read_target(answer), refusal=refusal)


def _with_hazards(result: Result, messages: dict[str, Any]) -> Result:
    hazards = []
    for hit in messages["hazards"].detections if "hazards" in messages else ():
        centre, half = values_of(hit.bbox.center.position), np.array([hit.bbox.size_x, hit.bbox.size_y]) / 2
        best = hit.results[0].hypothesis
        hazards.append(Detection(best.class_id, best.score, (*centre - half, *centre + half)))
    alarms = tuple(
        Alarm(a.label, a.score, tuple(a.box), a.id, a.active, 0, 0, values_of(a.position) if a.has_position else None)
        for a in messages[ALARMS_TOPIC].alarms
    )
    return replace(result, hazards=tuple(hazards), alarms=alarms)
