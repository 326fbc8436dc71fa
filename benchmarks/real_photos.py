#!/usr/bin/env python3
"""Tracing and the insulation judgement on real photographs."""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from substation_perception import Inspector
from substation_perception.evaluation.tracing import recovered_wires
from substation_perception.io.images import decode_file, list_images, read_image

INSTANCE_SOURCES = ("ariadne", "mbest")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds wire_masks and wire_damage")
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    inspector, masks = Inspector(["wires"]), options.data / "wire_masks" / "masks" / options.split
    for source in INSTANCE_SOURCES:
        counts = [recovered_wires(decode_file(path, cv2.IMREAD_UNCHANGED)) for path in masks.glob(f"{source}*")]
        print(f"{source}: {np.sum(counts, 0)[0]} of {np.sum(counts, 0)[1]} wires traced at IoU 0.5")

    # A true cable takes the judgement of the wire that covers most of it; one that is missed counts against.
    cables: Counter[str] = Counter()
    for path in masks.glob("ariadne*"):
        ids = decode_file(path, cv2.IMREAD_UNCHANGED).ravel()
        wires = inspector.inspect(read_image(masks.parents[1] / "images" / options.split / f"{path.stem}.jpg")).wires
        for key in np.unique(ids[ids > 0]):
            overlaps = [(np.count_nonzero(ids[wire.region.pixels] == key), wire.surface) for wire in wires]
            overlap, surface = max(overlaps, default=(0, ""))
            cables[surface if overlap else "missed"] += 1
    print(f"Ariadne cables: {dict(cables)}; insulated {cables['insulated'] / cables.total():.1%}")

    ropes: Counter[str] = Counter()
    for path in list_images(options.data / "wire_damage" / "images" / options.split):
        rope = max(inspector.inspect(read_image(path)).wires, key=lambda wire: len(wire.region.pixels), default=None)
        ropes[rope.surface if rope else "missed"] += 1
    print(f"steel ropes: {dict(ropes)}; insulated {ropes['insulated'] / ropes.total():.1%}")


if __name__ == "__main__":
    main()
