"""The frames that are timed."""

from dataclasses import replace

import numpy as np

from ..core.frame import Frame
from ..core.geometry import pixel_positions
from ..simulation.layouts import Builder
from ..simulation.light import light_scene
from ..simulation.render import render
from ..simulation.sensors import measure
from ..simulation.world import default_camera

SCENES, SEED = 6, 7
CLOUD_POINTS = 300_000


def benchmark_frames(case: str, size: tuple[int, int]) -> list[Frame]:
    """One damaged wire with stereo depth. `dark` turns the enhancement on, and the other cases are dark too."""
    camera, frames = default_camera(*size), []
    for number in range(SCENES):
        rng = np.random.default_rng([SEED, number])
        world = Builder(camera, rng).working("damaged")
        if case == "ten_wires":
            wire = world.rods[0]
            middle, step = wire.axis[len(wire.axis) // 2], np.cross(wire.axis[-1] - wire.axis[0], (0, 0, 1))
            step *= 0.08 * middle[2] * min(size) / camera.fx / np.linalg.norm(step)
            centred = wire.axis - middle * (1, 1, 0)
            copies = [replace(wire, axis=centred + step * (k - 4.5), flaws=wire.flaws[: k == 0]) for k in range(10)]
            world = replace(world, rods=copies)
        scene = render(world)
        rgb = light_scene(scene.rgb, "indoor" if case == "normal" else "low", 0.3, rng)[0]
        frame = Frame(rgb, measure(scene, "stereo", rng), camera=camera)
        if case == "cloud" and frame.depth is not None:
            pixels = np.sort(rng.permutation(frame.depth.size)[:CLOUD_POINTS])
            points = camera.rays(pixel_positions(pixels, camera.width)) * frame.depth.ravel()[pixels, None]
            frame = replace(frame, depth=None, points=points.astype(np.float32))
        frames.append(frame)
    return frames
