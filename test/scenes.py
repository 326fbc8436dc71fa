"""Small worlds with known geometry."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from substation_perception import Frame, GroundingSettings, locate
from substation_perception.core.segmentation import Segmentation, damage_regions
from substation_perception.evaluation.pose import pose_error
from substation_perception.simulation.backdrops import plain
from substation_perception.simulation.light import expose
from substation_perception.simulation.render import render
from substation_perception.simulation.sensors import measure
from substation_perception.simulation.world import Rod, World, default_camera

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
CAMERA = default_camera()
CALIBRATED = GroundingSettings(depth_scale_sigma=0, mount_sigma=0, mount_angle_sigma=0)


def rod(start, stop, radius=0.011, material="stranded", colour=(185, 186, 190), flaws=()):
    return Rod(np.linspace(start, stop, 120), radius, material, np.array(colour, float), 5, tuple(flaws))


def span(y=0.0, z=1.2, **options):
    """A wire right across the view, slightly tilted."""
    return rod((-1.5 * z, y - 0.08 * z, z - 0.05 * z), (1.5 * z, y + 0.08 * z, z + 0.05 * z), **options)


def world(*rods, wall=3.0, camera=CAMERA):
    backdrop = plain((camera.height, camera.width), np.random.default_rng(4)) // 4 + np.array([40, 55, 70], np.uint8)
    return World(camera, backdrop, wall, list(rods))


def scene(*rods, **options):
    return render(world(*rods, **options))


def photograph(seen, seed=0):
    return expose(seen.rgb, 1.0, np.random.default_rng(seed))


def depth_of(seen, sensor="structured", seed=0, **options):
    return measure(seen, sensor, np.random.default_rng(seed), **options)


def located(seen, sensor="structured", depth=None, **settings):
    depth = depth_of(seen, sensor) if depth is None else depth
    return locate(seen.wire_ids > 0, depth, seen.camera, seen.damage_ids > 0, settings=GroundingSettings(**settings))


def tracked(locator, seen, seconds, pose=None, damage=True, sensor="structured"):
    """Give a locator the true masks of the next frame. `pose` is the camera's in the frame `map`."""
    frame = Frame(seen.rgb, depth_of(seen, sensor, round(seconds * 1000)), camera=seen.camera, frame_id="camera")
    frame = replace(
        frame, stamp_ns=round((100 + seconds) * 1e9), fixed_frame="map" * (pose is not None), camera_to_fixed=pose
    )
    return locator.locate(Segmentation(seen.wire_ids > 0, damage=damage_regions(seen.damage_ids > 0) * damage), frame)


def error_of(target, *wires):
    return pose_error(target.position, target.direction, [wire.axis for wire in wires])


def code(result):
    assert (result.target is None) != (result.refusal is None)
    return result.refusal and result.refusal.code.value


def lines(out):
    return [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
