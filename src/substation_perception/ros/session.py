"""Starting and stopping a process's part in ROS."""

import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions

from ..core.allocator import keep_buffers
from ..core.errors import InputError
from ..core.resources import share_folder

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
"""Fast DDS 2 reads the first, and Fast DDS 3 the second."""


def use_transport_profile() -> None:
    if not any(os.environ.get(name) for name in PROFILE_VARIABLES):
        os.environ.update(dict.fromkeys(PROFILE_VARIABLES, str(share_folder() / "config" / "fastdds.xml")))


@contextmanager
def ros_session(arguments: Sequence[str] | None = None) -> Iterator[threading.Event]:
    """Yields an event that SIGINT and SIGTERM set, so that a node can still withdraw its target before it ends."""
    stop = threading.Event()
    earlier = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    use_transport_profile()
    keep_buffers(64)
    try:
        try:
            rclpy.init(
                args=None if arguments is None else list(arguments), signal_handler_options=SignalHandlerOptions.NO
            )
        except RuntimeError as error:
            raise InputError(f"ROS cannot start: {' '.join(str(error).split())}") from None
        yield stop
    finally:
        rclpy.try_shutdown()
        for number, handler in earlier.items():
            # A launcher sends its signal again, which must not interrupt the exit.
            signal.signal(number, signal.SIG_IGN if stop.is_set() else handler)
