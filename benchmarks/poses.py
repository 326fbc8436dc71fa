#!/usr/bin/env python3
"""The grounding target's accuracy on simulated scenes, from true masks and from images; and its false targets."""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import trange

from substation_perception import GroundingSettings, Inspector, Result, locate
from substation_perception.core.geometry import lengths
from substation_perception.evaluation.pose import pose_error
from substation_perception.evaluation.relight import relight
from substation_perception.io.images import list_images
from substation_perception.simulation.layouts import WORKING_KINDS, Builder
from substation_perception.simulation.light import expose
from substation_perception.simulation.render import Scene, render
from substation_perception.simulation.sensors import measure
from substation_perception.simulation.world import default_camera

CALIBRATED = GroundingSettings(depth_scale_sigma=0, mount_sigma=0, mount_angle_sigma=0)


def from_masks(scene: Scene, rng: np.random.Generator) -> dict[str, Result]:
    def located(depth: np.ndarray, settings: GroundingSettings = CALIBRATED) -> Result:
        return locate(scene.wire_ids > 0, depth, scene.camera, scene.damage_ids > 0, settings=settings)

    wall = replace(scene, depth=np.full_like(scene.depth, rng.uniform(0.7, 2)), wire_ids=0 * scene.wire_ids)
    scaled = measure(scene, "stereo", rng, scale_error=rng.normal(0, GroundingSettings().depth_scale_sigma))
    return {
        "structured": located(measure(scene, "structured", rng)),
        "stereo": located(measure(scene, "stereo", rng)),
        "stereo with a scale error": located(scaled, GroundingSettings()),
        "wire absent from the depth": located(measure(scene, "blind", rng)),
        "painted line": located(measure(wall, "stereo", rng)),
    }


def from_images(scene: Scene, rng: np.random.Generator, inspector: Inspector) -> dict[str, Result]:
    rgb, depth = expose(scene.rgb, 1.0, rng), measure(scene, "stereo", rng)
    pictures = {"normal": rgb} | {name: relight(rgb, name, int(rng.integers(2**31))) for name in ("dark", "glare")}
    return {name: inspector.inspect(picture, depth, scene.camera) for name, picture in pictures.items()}


def on_look_alike(builder: Builder, inspector: Inspector) -> dict[str, bool]:
    results = from_images(render(builder.look_alike()), builder.rng, inspector)
    return {name: result.target is not None for name, result in results.items()}


def judged(result: Result, scene: Scene) -> list[float]:
    target = result.target
    assert target is not None
    error = pose_error(target.position, target.direction, [wire.axis for wire in scene.wires])
    to_damage = min((lengths(flaw.section - target.position).min() for flaw in scene.damage), default=np.inf)
    radius = abs(target.diameter / 2 / scene.wires[error.wire].radius - 1)
    return [error.distance * 1000, error.angle, target.sigma * 1000, radius, to_damage]


def report(name: str, rows: list[list[float]], refusals: Counter[str], count: int) -> None:
    print(f"\n{name}: {len(rows)} of {count} answered; refusals {dict(refusals)}")
    if rows:
        mm, degrees, sigma, radius, to_damage = np.array(rows).T
        print(f"  distance: 95th percentile {np.percentile(mm, 95):.2f} mm, largest {mm.max():.2f}")
        print(f"  RMS distance: {np.sqrt(np.mean(mm**2)):.2f} mm")
        print(f"  direction: 95th percentile {np.percentile(degrees, 95):.2f}°, largest {degrees.max():.2f}")
        print(f"  scenes within 8 mm and 3°: {np.sum((mm <= 8) & (degrees <= 3)) / count:.1%}")
        print(f"  within three sigmas: {np.mean(mm <= 3 * sigma):.1%}; median sigma {np.median(sigma):.2f} mm")
        print(f"  radius error: 95th percentile {np.percentile(radius, 95):.1%}, largest {radius.max():.1%}")
        print(f"  inside a keep-out: {np.sum(to_damage < CALIBRATED.damage_margin)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", choices=("masks", "images", "look-alikes"))
    parser.add_argument("--scenes", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1000, help="tune on another seed than this one")
    parser.add_argument("--backgrounds", type=Path, help="a folder of photographs without wires")
    parser.add_argument("--threads", type=int, default=0)
    options = parser.parse_args()
    photographs = list_images(options.backgrounds) if options.backgrounds else []
    inspector = Inspector(["wires"], settings=CALIBRATED, threads=options.threads)
    rows: dict[str, list[list[float]]] = defaultdict(list)
    refusals: dict[str, Counter[str]] = defaultdict(Counter)
    fooled: Counter[str] = Counter()
    for number in trange(options.scenes, disable=None):
        rng = np.random.default_rng([options.seed, number])
        builder = Builder(default_camera(), rng, photographs)
        if options.source == "look-alikes":
            fooled.update(on_look_alike(builder, inspector))
            continue
        scene = render(builder.working(WORKING_KINDS[number % len(WORKING_KINDS)]))
        results = from_masks(scene, rng) if options.source == "masks" else from_images(scene, rng, inspector)
        for name, result in results.items():
            refusals[name].update([result.refusal.code.value] if result.refusal else [])
            rows[name] += [judged(result, scene)] if result.target else []
    for name in refusals:
        report(name, rows[name], refusals[name], options.scenes)
    for name, count in fooled.items():
        print(f"{name}: {count} of {options.scenes} scenes without a wire got a target")


if __name__ == "__main__":
    main()
