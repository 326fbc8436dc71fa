"""Times the product and the peer by turns, on the same frames."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..core.frame import Frame
from ..inference.inputs import network_size, resized, wire_inputs
from ..lighting.lux import estimate_lux
from ..lighting.retinex import enhancement_strength
from ..pipeline import Inspector
from ..wires.locator import Locator
from .peer_process import Peer

POSE, HAZARDS = "frame to pose", "frame to hazards"
PEERS = (
    *((POSE, "yolo11n-seg", runtime) for runtime in ("PyTorch", "OpenVINO", "OpenVINO INT8")),
    *((HAZARDS, "yolo11n", runtime) for runtime in ("OpenVINO", "OpenVINO INT8")),
)
BLOCK, REST_SECONDS = 6, 0.25
"""Each side runs a few frames in a row, after a rest in which the other's worker threads go to sleep."""


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _stages(wires: Inspector, frame: Frame) -> dict[str, float]:
    segmenter = wires.segmenter
    assert segmenter is not None
    lux = estimate_lux(frame.rgb)
    strength = enhancement_strength(lux)
    small = resized(frame.rgb, network_size(frame.rgb.shape[1], frame.rgb.shape[0], segmenter.manifest.size, False))
    enhancing, start = timed(lambda: wire_inputs(small, lux, strength)), time.perf_counter()
    segmentation = segmenter.segment(frame.rgb, lux, strength)
    segmenting = time.perf_counter() - start
    locating = timed(lambda: Locator(wires.locator.targeter.settings).locate(segmentation, frame))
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
        lambda index: {POSE: timed(lambda: wires.inspect_frame(frames[index]))},
        lambda index: _stages(wires, frames[index]),
        lambda index: {HAZARDS: timed(lambda: hazards.inspect_frame(frames[index]))},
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
