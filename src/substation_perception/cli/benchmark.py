"""`substation benchmark`."""

import json
import sys
import tempfile
from argparse import Namespace
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..benchmark.frames import benchmark_frames
from ..benchmark.interfaces import time_start, time_stream
from ..benchmark.peer_process import peer_process
from ..benchmark.timing import time_case
from ..core.allocator import keep_buffers
from ..core.errors import InputError
from ..inference.runtime import MAX_DEFAULT_THREADS, usable_cores
from ..pipeline import Inspector
from .main import DONE

BENCHMARK_FORMAT = 1


def run(options: Namespace) -> int:
    if options.json and options.json.exists():
        raise InputError(f"{options.json} already exists: choose another --json")
    keep_buffers(64)
    threads = options.threads or min(usable_cores(), MAX_DEFAULT_THREADS)
    python = options.peer or (Path(sys.executable) if find_spec("ultralytics") else None)
    figures: dict[str, Any] = {"format": BENCHMARK_FORMAT, "threads": threads, "device": options.device}
    figures |= {"cases": {}, "streams": {}}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        figures["commands"] = time_start(benchmark_frames("normal", (640, 480))[0], scratch)
        wires, hazards = (Inspector([task], threads=threads, device=options.device) for task in ("wires", "hazards"))
        peer = stack.enter_context(peer_process(python, scratch, threads, options.device)) if python else None
        for size in options.sizes:
            for case in options.cases:
                name, frames = f"{size[0]}x{size[1]} {case}", benchmark_frames(case, size)
                timed = figures["cases"][name] = time_case(
                    frames, options.frames, wires, hazards, peer, options.device, scratch
                )
                print(f"\n{name + f', {threads} threads':<36}{'median ms':>10}{'99th':>8}")
                for stage, times in timed["times"].items():
                    print(f"{stage:<36}{times['median_ms']:>10.1f}{times['p99_ms']:>8.1f}")
                for pair, ratio in timed["times_as_fast"].items():
                    print(f"{pair}: {ratio:.2f} times as fast")
            shared = {"threads": threads, "device": options.device}
            stream = time_stream(size, 2 * options.frames, shared, options.nodes, scratch)
            figures["streams"][f"{size[0]}x{size[1]}"] = stream
            print("", *(f"{size[0]}x{size[1]} {name}: {value:.1f}" for name, value in stream.items()), sep="\n")
        if peer:
            figures["ultralytics"] = peer("yolo11n-seg", "PyTorch", scratch / "0.npy")[1]
    print("", *(f"{name}: {value:.2f}" for name, value in figures["commands"].items()), sep="\n")
    print(f"Peer: Ultralytics {figures['ultralytics']}" if python else "No peer was timed: see --peer.")
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1) + "\n", encoding="utf-8")
    return DONE
