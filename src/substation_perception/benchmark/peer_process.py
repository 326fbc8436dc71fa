"""The product's end of the conversation with `peer.py`."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE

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
    with log.open("w") as errors:
        process = subprocess.Popen(command, 0, cwd=scratch, env=environment, stdin=PIPE, stdout=PIPE, stderr=errors)
    requests, answers = process.stdin, process.stdout
    assert requests is not None
    assert answers is not None
    with process:

        def ask(model: str, runtime: str, frame: Path) -> tuple[float, str]:
            request = {"model": model, "runtime": runtime, "frame": str(frame), "threads": threads, "device": device}
            with suppress(BrokenPipeError):
                requests.write(f"{json.dumps(request)}\n".encode())
            if not (line := answers.readline()):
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
