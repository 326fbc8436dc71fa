"""A node's life as a process."""

import sys
import threading
from collections.abc import Callable
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor

from ..core.errors import PerceptionError
from ..io.node_settings import StartSettings
from .camera_node import SUCCESS, CameraNode
from .session import ros_session


def run_node(create: Callable[[], CameraNode]) -> int:
    """Returns the exit status: 0 after a signal, 1 if the worker died, 2 for a wrong parameter or model."""
    worker_died = threading.Event()

    def note_death(failure: threading.ExceptHookArgs) -> None:
        """A node without its worker would be mute. Ending it lets the launch file start another."""
        threading.__excepthook__(failure)
        worker_died.set()

    threading.excepthook = note_death
    try:
        with ros_session() as stop:
            node = create()
            executor = SingleThreadedExecutor()
            executor.add_node(node)
            try:
                if node.parameters[StartSettings].autostart:
                    if node.trigger_configure() != SUCCESS:
                        return 2
                    node.trigger_activate()
                while not stop.is_set() and not worker_died.is_set():
                    executor.spin_once(0.1)
            finally:
                node.on_deactivate(None)
                executor.spin_once(0.05)  # Lets an open goal answer.
                node.on_cleanup(None)
                executor.shutdown()
                node.destroy_node()
    except PerceptionError as error:
        print(f"{Path(sys.argv[0]).name}: {error}", file=sys.stderr)
        return 2
    return int(worker_died.is_set())
