#!/usr/bin/env python3
"""Both nodes under a looped 30 Hz replay with a corrupt image in every hundred and a publisher that restarts.

Exits 1 unless nothing crashes, memory and delay stay level, and output is back within a second of each fault.
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from substation_perception.io.bags.reader import Bag
from substation_perception.io.bags.types import deserialize, typestore
from substation_perception.io.messages import stamp_ns
from substation_perception.io.views import ALARMS_TOPIC
from substation_perception.ros.messages import message_class
from substation_perception.ros.processes import Listener, isolate, node_process, wait_until
from substation_perception.ros.replay import TYPES
from substation_perception.ros.session import ros_session
from substation_perception.simulation.recording import write_recording
from substation_perception.simulation.world import default_camera

RATE, FRAMES, CORRUPT_EVERY = 30, 150, 100
COLOR = "/color/image"
WATCHED = {"wires": "grounding/pose", "hazards": ALARMS_TOPIC}


def publish(path: Path, namespace: str, log: Any) -> None:
    """Reports the time, the stamp and any fault of each image that it sends."""
    with Bag(path) as bag, ros_session([]) as stop:
        node, outlets, count = Listener(namespace), {}, 0
        for topic in (COLOR, "/depth/image", "/color/camera_info", "/tf"):
            name = topic if topic == "/tf" else topic[1:]
            outlets[topic] = node.create_publisher(message_class(bag.channels[topic].type), name, 5)
        records = list(bag.records(outlets))
        while not stop.is_set():
            start = time.monotonic()
            for record in records:
                if stop.wait(start + (record.time - records[0].time) / 1e9 - time.monotonic()):
                    return
                data = record.data
                if record.channel.topic == COLOR:
                    count += 1
                    fault = "restart" if count == 1 else "loop" if record.time == records[0].time else ""
                    if count % CORRUPT_EVERY == CORRUPT_EVERY // 2:
                        image, fault = deserialize(record), "corrupt"
                        image.data = image.data[:1000]
                        data = bytes(typestore().serialize_cdr(image, record.channel.type))
                    log.send((time.monotonic(), record.time, fault))
                outlets[record.channel.topic].publish(data)
            stop.wait(1 / RATE)


def soak(path: Path, seconds: float, restart: float) -> tuple[list[Any], dict[str, list[Any]], dict[str, list[Any]]]:
    namespace, spawn = isolate(), multiprocessing.get_context("spawn")
    sent: list[tuple[float, int, str]] = []
    heard: dict[str, list[tuple[float, int]]] = {task: [] for task in WATCHED}
    memory: dict[str, list[tuple[float, float]]] = {task: [] for task in WATCHED}
    with ros_session([]) as stop, ExitStack() as stack:
        nodes = {task: stack.enter_context(node_process(task, namespace, {"fixed_frame": "map"})) for task in WATCHED}
        listener = stack.enter_context(Listener(namespace))
        for task, topic in WATCHED.items():
            listener.listen(
                topic, TYPES[topic], lambda m, task=task: heard[task].append((time.monotonic(), stamp_ns(m)))
            )
        wait_until(lambda: listener.count_subscribers("color/image") == 2, "the nodes", 60, list(nodes.values()))
        end = time.monotonic() + seconds
        while time.monotonic() < end and not stop.is_set():
            reader, writer = spawn.Pipe(False)
            publisher = spawn.Process(target=publish, args=(path, namespace, writer), daemon=True)
            publisher.start()
            until = min(end, time.monotonic() + restart)
            while time.monotonic() < until and not stop.wait(1):
                while reader.poll():
                    sent.append(reader.recv())
                for task, node in nodes.items():
                    if node.poll() is not None:
                        sys.exit(f"the {task} node crashed")
                    memory[task].append((time.monotonic(), psutil.Process(node.pid).memory_info().rss / 1e6))
            publisher.terminate()
            publisher.join()
            while reader.poll():
                sent.append(reader.recv())
    return sent, heard, memory


def judge(task: str, sent: list[Any], heard: list[Any], memory: list[Any]) -> bool:
    by_stamp: dict[int, list[float]] = {}
    for when, stamp, _ in sent:
        by_stamp.setdefault(stamp, []).append(when)
    answers = [
        (when, when - max(t for t in by_stamp[stamp] if t <= when)) for when, stamp in heard if stamp in by_stamp
    ]
    times, delays = np.array(answers).T
    start, end = sent[0][0], sent[-1][0]
    sends = np.array([when for when, _, _ in sent])
    recoveries: dict[str, float] = {}
    for when, _, fault in sent[1:]:
        # A fault just before the publisher stops has no images after it to answer.
        if fault and np.count_nonzero((sends > when) & (sends < when + 1)) > RATE * 0.8:
            back = times[times - delays >= when].min(initial=np.inf) - when
            recoveries[fault] = max(recoveries.get(fault, 0), back)
    level = next(megabytes for when, megabytes in memory if when > start + min(60, (end - start) / 3))
    growth = max(megabytes for _, megabytes in memory) / level - 1
    early, late = (np.median(part) * 1000 for part in np.array_split(delays, 4)[::3])
    print(f"{task}: {len(times)} results of {len(sent)} images, {len(times) / len(sent) * RATE:.1f} Hz")
    print(f"  memory {level:.0f} MB after the first minute, and at most {growth:.1%} more")
    print(f"  median delay {early:.0f} ms in the first quarter and {late:.0f} ms in the last")
    print(f"  99th percentile of delay {np.percentile(delays, 99) * 1000:.0f} ms")
    print("  slowest recovery:", ", ".join(f"{fault} {seconds:.2f} s" for fault, seconds in recoveries.items()))
    return growth <= 0.05 and late <= 1.25 * early + 5 and max(recoveries.values()) <= 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--restart", type=float, default=120, help="seconds between restarts of the publisher")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_recording(Path(scratch) / "loop", default_camera(), seed=3, frames=FRAMES, rate=RATE, moving=True)
        sent, heard, memory = soak(Path(scratch) / "loop", 60 * options.minutes, options.restart)
    verdicts = [judge(task, sent, heard[task], memory[task]) for task in WATCHED]
    print("passed" if all(verdicts) else "FAILED")
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())
