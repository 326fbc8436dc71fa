"""A simulated inspection as a bag: a camera's topics, and the truth beside them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from ..core.arrays import Floats, Image
from ..core.camera import Camera
from ..core.geometry import rigid, rotation_about
from ..io import fields
from ..io.bags.names import COMPRESSED, ILLUMINANCE, IMAGE, INFO, TRANSFORMS
from ..io.bags.writer import BagWriter
from .dataset import truth
from .layouts import WORKING_KINDS, Builder
from .light import RANGE_EXPOSURES, light_scene
from .render import Scene, render
from .sensors import measure, millimetres
from .world import World

START_NS = 1_700_000_000 * 10**9
FIXED_FRAME, CAMERA_FRAME = "map", "camera_color_optical_frame"
TRUTH_SCENE, TRUTH_WIRES, TRUTH_DAMAGE = "/truth/scene", "/truth/wire_ids", "/truth/damage_ids"
WORLD_TO_FIXED = rigid(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.array([0, 0, 1.5]))
"""The camera starts 1.5 m above the origin, and looks along x."""


@dataclass(frozen=True, eq=False)
class Shot:
    scene: Scene
    rgb: Image
    depth: Floats
    lux: float
    light_range: str
    camera_to_fixed: Floats


def camera_motion(seconds: float) -> Floats:
    """A camera on an arm that drifts by some centimetres and degrees."""
    waves = np.sin(seconds * np.array([1.1, 1.7, 0.8, 1.3, 0.9, 0.6]))
    return rigid(rotation_about(waves[3:] * (0.02, 0.04, 0.05)), waves[:3] * (0.08, 0.04, 0.06))


def shots(
    world: World, frames: int, rate: float, lighting: str, sensor: str, moving: bool, rng: np.random.Generator
) -> Iterator[Shot]:
    """With `lighting` set to `all`, the light passes through the six ranges."""
    still, place = render(world), rng.random()
    for number in range(frames):
        pose = camera_motion(number / rate) if moving else np.eye(4)
        scene = render(world, pose) if moving else still
        light_range = list(RANGE_EXPOSURES)[number * len(RANGE_EXPOSURES) // frames] if lighting == "all" else lighting
        rgb, lux = light_scene(scene.rgb, light_range, place, rng)
        yield Shot(scene, rgb, measure(scene, sensor, rng), lux, light_range, WORLD_TO_FIXED @ pose)


def write_recording(
    out: Path,
    camera: Camera,
    seed: int,
    frames: int = 30,
    rate: float = 10.0,
    kind: str = "damaged",
    lighting: str = "indoor",
    sensor: str = "stereo",
    moving: bool = False,
    photographs: Sequence[Path] = (),
) -> None:
    rng = np.random.default_rng(seed)
    builder = Builder(camera, rng, photographs)
    world = builder.working(kind) if kind in WORKING_KINDS else builder.varied()
    with BagWriter(out) as bag:
        sequence = shots(world, frames, rate, lighting, sensor, moving, rng)
        for number, shot in enumerate(tqdm(sequence, total=frames, unit="frame", disable=None)):
            stamp = START_NS + round(number * 1e9 / rate)
            head = fields.header(stamp, CAMERA_FRAME)
            if moving or not number:
                pose = fields.transform(fields.header(stamp, FIXED_FRAME), CAMERA_FRAME, shot.camera_to_fixed)
                bag.write("/tf" if moving else "/tf_static", TRANSFORMS, stamp, pose)
            facts = truth(shot.scene) | {"stamp_ns": stamp, "lux": shot.lux, "range": shot.light_range}
            facts["hazard_free"] = not photographs
            bag.write(TRUTH_SCENE, "std_msgs/msg/String", stamp, {"data": json.dumps(facts)})
            for topic, ids in ((TRUTH_WIRES, shot.scene.wire_ids), (TRUTH_DAMAGE, shot.scene.damage_ids)):
                picture = {"header": head, "format": "mono8; png compressed ", "data": cv2.imencode(".png", ids)[1]}
                bag.write(topic, COMPRESSED, stamp, picture)
            bag.write("/illuminance", ILLUMINANCE, stamp, {"header": head, "illuminance": shot.lux})
            bag.write("/color/camera_info", INFO, stamp, fields.camera_info(head, camera))
            if sensor != "none":
                bag.write("/depth/image", IMAGE, stamp, fields.image(head, millimetres(shot.depth), "16UC1"))
            bag.write("/color/image", IMAGE, stamp, fields.image(head, shot.rgb, "rgb8"))
