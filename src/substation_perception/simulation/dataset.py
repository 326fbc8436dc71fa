"""Simulated scenes as a labelled dataset."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import yaml
from tqdm import tqdm

from ..core.camera import Camera
from ..core.labels import DAMAGE_CLASSES
from ..datasets.example import MASK_FOLDERS
from ..io.images import write_image
from .layouts import WORKING_KINDS, Builder
from .light import RANGE_EXPOSURES, light_scene
from .render import Scene, render
from .sensors import measure, millimetres

TRUTH_FORMAT = 1
SPLITS = ("train", "val", "test")


def write_dataset(
    out: Path,
    counts: Sequence[int],
    camera: Camera,
    seed: int,
    kind: str = "varied",
    lighting: str = "all",
    sensor: str | None = "stereo",
    photographs: Sequence[Path] = (),
) -> None:
    """`counts` scenes for each of `SPLITS`. A scene depends only on the seed, its split and its number."""
    jobs = [(split, number) for split, count in enumerate(counts) for number in range(count)]
    for split, number in tqdm(jobs, unit="scene", disable=None):
        rng = np.random.default_rng([seed, split, number])
        builder = Builder(camera, rng, photographs)
        scene = render(builder.working(kind) if kind in WORKING_KINDS else builder.varied())
        light_range = list(RANGE_EXPOSURES)[number % len(RANGE_EXPOSURES)] if lighting == "all" else lighting
        rgb, lux = light_scene(scene.rgb, light_range, rng.random(), rng)
        name = f"{SPLITS[split]}/{number:06d}"
        write_image(out / "images" / f"{name}.jpg", rgb)
        masks = (scene.wire_ids, scene.insulated.astype(np.uint8), scene.damage_ids)
        for folder, mask in zip(MASK_FOLDERS, masks, strict=True):
            write_image(out / folder / f"{name}.png", mask)
        _write_text(out / "labels" / f"{name}.txt", _labels(scene))
        if sensor is not None:
            write_image(out / "depth" / f"{name}.png", millimetres(measure(scene, sensor, rng)))
            _write_text(out / "truth" / f"{name}.json", json.dumps(truth(scene) | {"lux": lux, "range": light_range}))
    splits = {name: f"images/{name}" for name, count in zip(SPLITS, counts, strict=True) if count}
    _write_text(out / "data.yaml", yaml.safe_dump(splits | {"names": list(DAMAGE_CLASSES)}, sort_keys=False))


def truth(scene: Scene) -> dict[str, object]:
    return {
        "format": TRUTH_FORMAT,
        "camera": asdict(scene.camera),
        "wires": [
            {"id": number, "radius": wire.radius, "material": wire.material, "axis": wire.axis.round(6).tolist()}
            for number, wire in enumerate(scene.wires, 1)
        ],
        "damage": [
            {"label": flaw.label, "wire_id": flaw.wire_id, "box": flaw.box, "section": flaw.section.round(6).tolist()}
            for flaw in scene.damage
        ],
    }


def _labels(scene: Scene) -> str:
    rows = []
    for flaw in scene.damage:
        if flaw.box is not None:
            low, high = np.reshape(flaw.box, (2, 2)) / (scene.camera.width, scene.camera.height)
            values = " ".join(f"{value:.6f}" for value in (*(low + high) / 2, *high - low))
            rows.append(f"{DAMAGE_CLASSES.index(flaw.label)} {values}\n")
    return "".join(rows)


def _write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
