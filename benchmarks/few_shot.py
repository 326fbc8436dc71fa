#!/usr/bin/env python3
"""Meta-transfer against plain fine-tuning, from five labelled images in a light that no recipe trains for.

That light is a distant sodium lamp: nearly one colour, and fainter than any dark image in training.
"""

import argparse
import shutil
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from substation_perception.core.allocator import keep_buffers
from substation_perception.core.resources import shipped_model
from substation_perception.datasets.formats import read_split
from substation_perception.io.images import list_images, read_image, write_image
from substation_perception.simulation.dataset import write_dataset
from substation_perception.simulation.light import expose
from substation_perception.simulation.world import default_camera
from substation_perception.training.loop import Run
from substation_perception.training.recipe import read_recipe
from substation_perception.training.validation import validate

SODIUM = np.array([0.006, 0.0025, 0.0001], np.float32)
SHOTS, NORMAL_SCENES, TEST_SCENES = 5, 300, 150
CAMERA = default_camera(416, 352)


def scenes(out: Path, counts: tuple[int, int, int], seed: int, photographs: list[Path], sodium: bool) -> Path:
    write_dataset(out, counts, CAMERA, seed, "varied", "indoor", None, photographs)
    rng = np.random.default_rng(seed)
    for path in sorted(out.glob("images/*/*")) if sodium else ():
        write_image(path, expose(read_image(path), SODIUM, rng))
    return out


def five_images(out: Path, seed: int, photographs: list[Path]) -> Path:
    """They serve as their own `val` split, so that no sixth label helps."""
    scenes(out, (SHOTS, 1, 0), seed, photographs, sodium=True)
    for folder in list(out.glob("*/train")):
        shutil.rmtree(folder.with_name("val"))
        shutil.copytree(folder, folder.with_name("val"))
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backgrounds", type=Path, help="a folder of photographs without wires")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    keep_buffers(2000)
    photographs = list_images(options.backgrounds) if options.backgrounds else []
    rows: dict[str, list[list[float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        normal = scenes(scratch / "normal", (NORMAL_SCENES, 20, 0), 100, photographs, sodium=False)
        test = {"": read_split(scenes(scratch / "test", (1, 1, TEST_SCENES), 101, photographs, sodium=True), "test")}

        def trained(recipe: str, data: Path, seed: int, start: object, title: str) -> Path:
            begun, changes = time.monotonic(), [f"seed={seed}", f"start_from={start}", "int8=false"]
            model = Run(read_recipe(recipe, changes), data, scratch / f"{title} {seed}").train()
            seconds = time.monotonic() - begun
            rows[title].append([*validate(model, test, torch.get_num_threads()).figures.values(), seconds])
            return model

        rows["Shipped model"].append([*validate(shipped_model("wires"), test).figures.values(), 0])
        for seed in range(options.seeds):
            few = five_images(scratch / f"few {seed}", 200 + seed, photographs)
            trained("finetune_wires", few, seed, "shipped", "Plain fine-tuning")
            trained("adapt_wires", few, seed, "shipped", "Adapting without meta-training")
            meta = trained("meta_wires", normal, seed, "shipped", "Meta-training alone")
            trained("adapt_wires", few, seed, meta, "Meta-training, then adapting")
    print("| Mean ± deviation | Wire IoU | Damage mAP50 | Seconds of the last stage |\n|---|---|---|---|")
    for title, values in rows.items():
        mean, deviation = np.mean(values, 0), np.std(values, 0)
        print(f"| {title} | {mean[0]:.3f} ± {deviation[0]:.3f} | {mean[1]:.3f} ± {deviation[1]:.3f} | {mean[2]:.0f} |")


if __name__ == "__main__":
    main()
