"""`substation simulate`."""

from argparse import Namespace
from pathlib import Path

from ..core.errors import InputError
from ..io.images import list_images
from ..simulation.dataset import write_dataset
from ..simulation.recording import write_recording
from ..simulation.world import default_camera
from .main import DONE


def run(options: Namespace) -> int:
    out = options.out
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists and is not empty: choose another --out")
    photographs: list[Path] = []
    for path in options.backgrounds:
        found = [path] if path.is_file() else list_images(path)
        if not found:
            raise InputError(f"--backgrounds {path}: no image is there")
        photographs += found
    camera = default_camera(*options.size)
    if options.what == "dataset":
        counts = (options.train, options.val, options.test)
        sensor = None if options.sensor == "none" else options.sensor
        write_dataset(
            out, counts, camera, options.seed, options.kind or "varied", options.lighting or "all", sensor, photographs
        )
        print(f"Wrote {sum(counts)} scenes to {out / 'data.yaml'}")
    else:
        scene = (options.kind or "damaged", options.lighting or "indoor", options.sensor, options.moving, photographs)
        write_recording(out, camera, options.seed, options.frames, options.rate, *scene)
        print(f"Wrote {options.frames} frames to {out}")
    return DONE
