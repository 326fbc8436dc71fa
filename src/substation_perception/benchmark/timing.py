"""Times the product and the peer by turns, on the same frames."""

import resource
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..core.frame import Frame
from ..inference.inputs import network_size, resized, wire_inputs
from ..io.images import write_image
from ..lighting.lux import estimate_lux
from ..lighting.retinex import enhancement_strength
from ..pipeline import Inspector
from ..wires.locator import Locator
from .peer_process import Peer

POSE, HAZARDS = "frame to pose", "frame to hazards"
PEERS = ((POSE, "yolo11n-seg", "PyTorch"), (POSE, "yolo11n-seg", "OpenVINO"), (HAZARDS, "yolo11n", "OpenVINO"))
BLOCK, REST_SECONDS = 6, 0.25
"""Each side runs a few frames in a row, after a rest in which the other's worker threads go to sleep."""


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _stages(wires: Inspector, frame: Frame) -> dict[str, float]:
    segmenter = wires.segmenter
    assert segmenter is not None
    lux = estimate_lux(frame.rgb)
    strength = enhancement_strength(lux)
    small = resized(frame.rgb, network_size(frame.rgb.shape[1], frame.rgb.shape[0], segmenter.manifest.size, False))
    enhancing, start = _timed(lambda: wire_inputs(small, lux, strength)), time.perf_counter()
    segmentation = segmenter.segment(frame.rgb, lux, strength)
    segmenting = time.perf_counter() - start
    locating = _timed(lambda: Locator(wires.locator.targeter.settings).locate(segmentation, frame))
    return {"  LP-MSR": enhancing, "  network and masks": segmenting - enhancing, "  tracing, 3D and target": locating}


def time_case(
    frames: list[Frame], count: int, wires: Inspector, hazards: Inspector, peer: Peer | None, device: str, scratch: Path
) -> dict[str, Any]:
    files = [scratch / f"{number}.npy" for number in range(len(frames))]
    for file, frame in zip(files, frames, strict=True):
        np.save(file, frame.rgb)

    def of_peer(ask: Peer, model: str, runtime: str, index: int) -> dict[str, float]:
        return {f"{model} {runtime}": ask(model, runtime, files[index])[0]}

    peers = [entry for entry in PEERS if peer and (device == "cpu" or entry[2] == "PyTorch")]
    sides: list[Callable[[int], dict[str, float]]] = [
        lambda index: {POSE: _timed(lambda: wires.inspect_frame(frames[index]))},
        lambda index: _stages(wires, frames[index]),
        lambda index: {HAZARDS: _timed(lambda: hazards.inspect_frame(frames[index]))},
        *(partial(of_peer, peer, model, runtime) for _, model, runtime in peers if peer),
    ]
    samples: dict[str, list[float]] = defaultdict(list)
    for first in range(0, count, BLOCK):
        for side in sides:
            time.sleep(REST_SECONDS if peer else 0)
            for _ in range(1 if first else 3):
                side(0)  # Wakes the side's threads and caches.
            for index in range(first, min(first + BLOCK, count)):
                for name, seconds in side(index % len(frames)).items():
                    samples[name].append(seconds * 1000)
    times = {name: {"median_ms": np.median(v), "p99_ms": np.percentile(v, 99)} for name, v in samples.items()}
    ratios = {
        f"{ours} against {model} {runtime}": times[f"{model} {runtime}"]["median_ms"] / times[ours]["median_ms"]
        for ours, model, runtime in peers
    }
    answered = np.mean([wires.inspect_frame(frame).target is not None for frame in frames])
    return {"times": times, "times_as_fast": ratios, "answered_share": answered}


def time_commands(frame: Frame, scratch: Path) -> dict[str, float]:
    """Whole processes, from start to exit; and the peak memory of the largest."""
    write_image(scratch / "frame.jpg", frame.rgb)
    commands = {"help_s": ["--help"], "inspect_one_image_s": ["inspect", "frame.jpg", "--out", "out", "--overwrite"]}
    figures = {}
    for name, arguments in commands.items():
        command = [sys.executable, "-m", "substation_perception", *arguments]
        run = partial(subprocess.run, command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        figures[name] = float(np.median([_timed(run) for _ in range(3)]))
    return figures | {"inspect_peak_memory_mb": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024}
