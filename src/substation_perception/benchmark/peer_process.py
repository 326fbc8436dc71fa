"""The product's end of the conversation with `peer.py`."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import InputError

FOREIGN_VARIABLES = ("PYTHONPATH", "LD_LIBRARY_PATH", "_ROS_WHEELS_BOOTSTRAP_COMPLETE", "OPENBLAS_NUM_THREADS")
Peer = Callable[[str, str, Path], tuple[float, str]]
"""From a model's name, a runtime and a frame's file to the seconds that `predict` took, and the peer's version."""


@contextmanager
def peer_process(python: Path, scratch: Path, threads: int, device: str) -> Iterator[Peer]:
    if not os.access(python, os.X_OK) or python.is_dir():
        raise InputError(f"--peer {python} is not a Python interpreter")
    environment = {name: value for name, value in os.environ.items() if name not in FOREIGN_VARIABLES}
    log = scratch / "peer.log"
    command = [str(python.absolute()), "-I", str(Path(__file__).with_name("peer.py"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        log.open("w") as errors,
        subprocess.Popen(command, cwd=scratch, env=environment, stderr=errors, bufsize=0, **pipes) as process,
    ):  # type: ignore[call-overload]

        def ask(model: str, runtime: str, frame: Path) -> tuple[float, str]:
            request = {"model": model, "runtime": runtime, "frame": str(frame), "threads": threads, "device": device}
            with suppress(BrokenPipeError):
                process.stdin.write(f"{json.dumps(request)}\n".encode())
            if not (line := process.stdout.readline()):
                process.wait()
                raise InputError(
                    f"the peer failed: {''.join(log.read_text(errors='replace').strip().splitlines()[-1:])}"
                )
            answer = json.loads(line)
            return answer["seconds"], answer["version"]

        try:
            yield ask
        finally:
            process.kill()
