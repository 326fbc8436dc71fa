"""The nodes as child processes on a ROS graph of their own, for the demo, live evaluation and benchmarks."""

import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from ..core.errors import PerceptionError
from ..io.messages import Message
from .messages import message_class

EXECUTABLES = {"wires": "wire_inspector", "hazards": "hazard_detector"}
PRIVATE_DOMAINS = range(60, 100)
STOP_SECONDS = 5.0


def isolate() -> str:
    """Keep this process and its children away from any robot: a replayed pose must never reach an arm.

    Call it before ROS starts. Returns a namespace that nothing else uses.
    """
    domains = [number for number in map(str, PRIVATE_DOMAINS) if number != os.environ.get("ROS_DOMAIN_ID")]
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=secrets.choice(domains))
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    return f"/replay_{secrets.token_hex(4)}"


@contextmanager
def node_process(
    task: str, namespace: str, parameters: dict[str, Any], arguments: Sequence[str] = (), output: Any = None
) -> Iterator["subprocess.Popen[bytes]"]:
    name = EXECUTABLES[task]
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", encoding="utf-8") as file:
        yaml.safe_dump({"/**": {"ros__parameters": {"autostart": True, **parameters}}}, file)
        file.flush()
        ros = ["--ros-args", "-r", f"__ns:={namespace}", "--params-file", file.name, "--log-level", "warn", *arguments]
        script = Path(__file__).parents[1] / "bin" / name
        process = subprocess.Popen([sys.executable, str(script), *ros], stdout=output, stderr=output)
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


class Listener(Node):
    """Spins in a thread of its own while it is used as a context manager."""

    def __init__(self, namespace: str) -> None:
        super().__init__(f"listener_{secrets.token_hex(2)}", namespace=namespace, start_parameter_services=False)
        self._spinner = SingleThreadedExecutor()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._spin, daemon=True)

    def __enter__(self) -> "Listener":
        self._spinner.add_node(self)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()
        self._spinner.shutdown()
        self.destroy_node()

    def listen(self, topic: str, type_name: str, receive: Callable[[Message], object], quality: Any = 100) -> None:
        self.create_subscription(message_class(type_name), topic, lambda message: receive(message), quality)

    def _spin(self) -> None:
        while not self._closing.is_set():
            self._spinner.spin_once(0.05)


def wait_until(
    condition: Callable[[], object],
    what: str,
    seconds: float,
    processes: Sequence["subprocess.Popen[bytes]"] = (),
    stop: threading.Event | None = None,
) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if stop is not None and stop.is_set():
            raise KeyboardInterrupt
        if any(process.poll() is not None for process in processes):
            raise PerceptionError(f"a node ended while waiting for {what}")
        if time.monotonic() > deadline:
            raise PerceptionError(f"waited {seconds:g} s in vain for {what}")
        time.sleep(0.02)
