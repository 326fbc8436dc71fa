"""The time that the command line and the nodes add to the pipeline's."""

import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import PerceptionError
from ..core.frame import Frame
from ..io.images import write_image
from ..io.profiles import Profile, Topics
from ..io.sources import open_source
from ..pipeline import TASKS, Inspector
from ..simulation.recording import write_recording
from ..simulation.world import default_camera
from .timing import timed

RATE, PASSES, SEED = 30, 4, 3


def _command_seconds(scratch: Path, *arguments: str) -> float:
    command = [sys.executable, "-m", "substation_perception", *arguments]
    return timed(partial(subprocess.run, command, cwd=scratch, check=True, stdout=subprocess.DEVNULL))


def time_start(frame: Frame, scratch: Path) -> dict[str, float]:
    """Whole processes, from start to exit; and the peak memory of the largest."""
    write_image(scratch / "frame.jpg", frame.rgb)
    commands = {"help_s": ["--help"], "inspect_one_image_s": ["inspect", "frame.jpg", "--out", "out", "--overwrite"]}
    figures = {
        name: float(np.median([_command_seconds(scratch, *arguments) for _ in range(3)]))
        for name, arguments in commands.items()
    }
    return figures | {"inspect_peak_memory_mb": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024}


def time_stream(
    size: tuple[int, int], count: int, options: dict[str, Any], nodes: bool, scratch: Path
) -> dict[str, float]:
    """A dark recording of one damaged wire. The command line's start-up is timed on one frame, and taken off."""
    bags, seconds = {length: scratch / f"{size[0]}x{size[1]}_{length}" for length in (1, count + 1)}, []
    flags = [text for name, value in options.items() for text in (f"--{name}", str(value))]
    for length, bag in bags.items():
        write_recording(bag, default_camera(*size), SEED, length, RATE, lighting="low")
        seconds.append(_command_seconds(scratch, "inspect", str(bag), "--out", "out", "--overwrite", *flags))
    figures = {"inspect, both tasks with overlays and clouds, ms a frame": 1000 * (seconds[1] - seconds[0]) / count}
    return figures | (_nodes(bags[count + 1], options) if nodes else {})


def _nodes(bag: Path, options: dict[str, Any]) -> dict[str, float]:
    from ..ros.stopwatch import time_nodes

    inspector, own = Inspector(["wires"], **options), []
    with open_source(bag, Profile(), Topics()) as source:
        for frame in source.frames:
            own.append(timed(partial(inspector.track, frame)))
            time.sleep(max(0.0, 1 / RATE - own[-1]))  # Cores that rest between frames are slower, for the nodes too.
    figures = {"the pipeline alone at 30 Hz, median ms": 1000 * float(np.median(own))}
    for name, tasks in (("wire node", TASKS[:1]), ("both nodes", TASKS)):
        delays = time_nodes(bag, tasks, {"device": options["device"]}, PASSES)
        if not delays:
            raise PerceptionError("the wire node answered no image")
        figures[f"{name}, Hz"] = RATE * len(delays) / (PASSES * len(own))
        figures[f"{name}, median ms"], figures[f"{name}, 99th percentile ms"] = 1000 * np.percentile(delays, (50, 99))
    return figures
