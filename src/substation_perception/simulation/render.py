"""A world as a camera sees it, with exact truth."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..core.arrays import Box, Floats, Image, Indices, Mask
from ..core.camera import Camera
from ..core.geometry import arc_lengths, interpolated, transformed
from .materials import broken_strands, paint
from .tube import cast
from .world import Rod, World

MIN_FLAW_PIXELS = 12


@dataclass(frozen=True, eq=False)
class DamageTruth:
    label: str
    wire_id: int
    box: Box | None
    """None where it is hidden."""
    section: Floats
    """Points on the axis from one end of the damaged section to the other."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Well exposed and free of sensor faults. All 3D truth is in the camera's optical frame."""

    camera: Camera
    rgb: Image
    depth: Floats
    wire_ids: Indices
    """H×W uint8: 0, or one more than the wire's index in `wires`."""
    insulated: Mask
    damage_ids: Indices
    """H×W uint8: 0, or one more than the flaw's index in `damage`."""
    wires: list[Rod]
    damage: list[DamageTruth]


def render(world: World, camera_to_world: Floats | None = None) -> Scene:
    camera = world.camera
    pose = np.eye(4) if camera_to_world is None else camera_to_world
    rods = [replace(rod, axis=transformed(rod.axis, np.linalg.inv(pose))) for rod in world.rods]
    wires = [rod for rod in rods if rod.is_wire]
    flaws = [(number, wire, flaw) for number, wire in enumerate(wires, 1) for flaw in wire.flaws]
    flaw_ids = {flaw: number for number, (_, _, flaw) in enumerate(flaws, 1)}
    layers = [(rod, wires.index(rod) + 1 if rod.is_wire else 0, 0) for rod in rods]
    layers.sort(key=lambda layer: -layer[0].axis[:, 2].mean())
    for _, wire, flaw in flaws:
        layers += [(strand, 0, flaw_ids[flaw]) for strand in broken_strands(wire, flaw) if flaw.label == "break"]

    rgb, depth = _wall(world, pose)
    colours, depths = rgb.reshape(-1, 3), depth.ravel()
    wire_ids, damage_ids = np.zeros(depth.size, np.uint8), np.zeros(depth.size, np.uint8)
    insulated = np.zeros(depth.size, bool)
    for rod, wire_id, flaw_id in layers:
        for hits in cast(rod.axis, rod.radii, camera):
            look, flawed = paint(rod, hits, world.sun)
            share = hits.coverage * (hits.depth < depths[hits.pixels])
            behind = colours[hits.pixels]
            colours[hits.pixels] = (behind + share[:, None] * (look - behind) + 0.5).clip(0, 255)
            solid = share >= 0.5
            pixels = hits.pixels[solid]
            depths[pixels], damage_ids[pixels] = hits.depth[solid], flaw_id
            if not flaw_id:  # A loose strand in front of its wire does not interrupt the wire.
                wire_ids[pixels], insulated[pixels] = wire_id, rod.material == "insulated"
            for flaw, shown in zip(rod.flaws, flawed, strict=True):
                damage_ids[hits.pixels[solid & shown]] = flaw_ids[flaw]
                insulated[hits.pixels[solid & shown]] &= flaw.label != "stripped"

    damage = []
    for number, wire, flaw in flaws:
        shown = (damage_ids == flaw_ids[flaw]).reshape(depth.shape)
        left, top, width, height = cv2.boundingRect(shown.view(np.uint8))
        box = (left, top, left + width, top + height) if shown.sum() >= MIN_FLAW_PIXELS else None
        stations = flaw.along + np.linspace(-0.5, 0.5, 9) * flaw.extent
        damage.append(DamageTruth(flaw.label, number, box, interpolated(stations, arc_lengths(wire.axis), wire.axis)))
    shape, softened = depth.shape, cv2.GaussianBlur(rgb, (5, 5), world.softness)
    return Scene(
        camera,
        softened,
        depth,
        wire_ids.reshape(shape),
        insulated.reshape(shape),
        damage_ids.reshape(shape),
        wires,
        damage,
    )


def _wall(world: World, pose: Floats) -> tuple[Image, Floats]:
    camera = world.camera
    to_rays = pose[:3, :3] @ np.linalg.inv(camera.matrix)
    distance = world.wall - pose[2, 3]
    to_backdrop = camera.matrix @ (distance * to_rays + np.outer(pose[:3, 3], to_rays[2]))
    size, flags = (camera.width, camera.height), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    rgb = cv2.warpPerspective(world.backdrop, to_backdrop, size, flags=flags, borderMode=cv2.BORDER_REFLECT)
    forward = (
        to_rays[2, 0] * np.arange(camera.width) + (to_rays[2, 1] * np.arange(camera.height) + to_rays[2, 2])[:, None]
    )
    return rgb, (distance / forward).astype(np.float32)
