"""Random worlds: working scenes in front of a robot, and the wider variety that training needs."""

import colorsys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats, Image
from ..core.camera import Camera
from ..core.geometry import arc_lengths, lengths, unit
from . import backdrops
from .light import log_uniform
from .world import Flaw, Material, Rod, World

WORKING_KINDS = ("plain", "crossing", "occluded", "damaged")
Drawn = Callable[[tuple[int, int], Generator], Image]


class Builder:
    """Draws the parts of one world. `photographs` are backgrounds without wires; there may be none."""

    def __init__(self, camera: Camera, rng: Generator, photographs: Sequence[Path] = ()) -> None:
        self.camera, self.rng, self.photographs = camera, rng, photographs
        self.size = np.array([camera.width, camera.height], float)

    def working(self, kind: str) -> World:
        """Bare wires of 14 to 34 mm at 0.7 to 2 m. `kind` is one of `WORKING_KINDS`."""
        rng = self.rng
        depth, angle = rng.uniform(0.7, 2.0), rng.normal(0, 0.3) + (np.pi / 2 if rng.random() < 0.15 else 0)
        through = self._somewhere(0.15)
        rods = [self._wire(self._span(through, angle, depth), rng.uniform(0.007, 0.017), "stranded")]
        across = angle + rng.choice((-1, 1)) * rng.uniform(0.45, np.pi / 2)
        beside = through + rng.uniform(-0.25, 0.25) * self.size * (np.cos(angle), np.sin(angle))
        if kind == "crossing":
            other = depth + rng.uniform(0.1, 0.4) * (1 if depth < 1.35 else -1)
            rods.append(self._wire(self._span(beside, across, other), rng.uniform(0.007, 0.017), "stranded"))
        elif kind == "occluded":
            rods.append(self._fitting(beside, across, depth * rng.uniform(0.6, 0.8), rng.uniform(30, 60)))
        elif kind == "damaged":
            rods[0] = self._damaged(rods[0], 1)
        return self._world(self._backdrop(0.6, backdrops.yard), depth + rng.uniform(1.0, 3.0), rods)

    def look_alike(self) -> World:
        """No wire, but a steel section, a string of insulators or a branch that would fit a clamp."""
        rng = self.rng
        depth = rng.uniform(0.5, 1.3)
        rod = self._impostor(self._somewhere(0.2), depth, rng.uniform(0.018, 0.045) * self.camera.fx / depth)
        return self._world(self._backdrop(0.6, backdrops.yard), depth + rng.uniform(1.0, 3.0), [rod])

    def varied(self) -> World:
        styles = (self._power_lines, self._equipment, self._cables, self._close_up)
        world = styles[self.rng.choice(4, p=(0.33, 0.28, 0.27, 0.12))]()
        if self.rng.random() < 0.04:
            return replace(world, rods=[rod for rod in world.rods if not rod.is_wire])
        return world

    def _power_lines(self) -> World:
        """Thin, nearly parallel wires, as a drone or a camera on the ground sees them."""
        rng = self.rng
        angle, width, fan = rng.uniform(0, np.pi), log_uniform(rng, 1.8, 15), rng.normal(0, 0.04)
        level = rng.choice((rng.uniform(10, 70), rng.uniform(70, 170), rng.uniform(170, 300)), p=(0.27, 0.33, 0.4))
        colour = level * (1 + rng.uniform(0, 0.13) * np.array([-1, 0, 1]))
        through, rods = self._somewhere(0.3), []
        for index in range(rng.integers(1, 6)):
            axis = self._span(through, angle + index * fan, 6.0, sag=rng.uniform(0, 0.01))
            wire = self._wire(axis, self._radius(width * rng.uniform(0.75, 1.2), 6.0), "stranded")
            rods.append(replace(wire, colour=colour * rng.uniform(0.85, 1.1)))
            gap = (-1) ** index * (index + 1) * log_uniform(rng, 1.2 * width + 2, 110)
            through = through + gap * np.array([-np.sin(angle), np.cos(angle)])
            angle += rng.uniform(0, np.pi) if rng.random() < 0.08 else 0
        rods += self._clutter(8.0, 0.25)
        drawn = (backdrops.foliage, backdrops.thicket, backdrops.thicket, backdrops.thicket, backdrops.yard)
        return self._world(self._backdrop(0.4, *drawn), 20.0, rods)

    def _equipment(self) -> World:
        """Conductors within an arm's reach, healthy and damaged, among fittings."""
        rng, rods = self.rng, []
        for _ in range(rng.choice((1, 1, 2, 2, 3))):
            depth, width = rng.uniform(0.8, 1.6), log_uniform(rng, 4, 38)
            axis = self._span(self._somewhere(0.35), rng.uniform(0, np.pi), depth, sag=rng.uniform(0, 0.1))
            material = self._pick("stranded", "stranded", "stranded", "rope", "insulated", "insulated")
            wire = self._wire(axis, self._radius(width, depth), material)
            rods.append(self._damaged(wire, rng.choice((0, 1, 2), p=(0.4, 0.45, 0.15))) if width > 5 else wire)
        rods += self._clutter(rng.uniform(0.7, 2.0), 0.4)
        while rng.random() < 0.45:
            rods.append(self._impostor(self._somewhere(0.35), rng.uniform(0.7, 2.0), rng.uniform(9, 28)))
        return self._world(self._backdrop(0.7, backdrops.yard, backdrops.yard, backdrops.plain), 4.0, rods)

    def _cables(self) -> World:
        """Loose cables that curve, loop and end, lying on a surface."""
        rng, rods = self.rng, []
        backdrop = self._backdrop(0.5, backdrops.plain, backdrops.plain, backdrops.wood)
        usual, offset, darkness = log_uniform(rng, 4, 17), rng.normal(0, 0.6, 2), rng.uniform(0, 0.5)
        for index in range(rng.integers(1, 6)):
            count, width, depth = int(rng.integers(50, 220)), usual * rng.uniform(0.65, 1.35), 1 - 0.035 * index
            bends = rng.normal(0, 0.03, 5) + rng.normal(0, 0.02)
            turns = np.interp(np.linspace(0, 4, count), range(5), bends * rng.choice((0.6, 1, 2.2)))
            heading = rng.uniform(0, 2 * np.pi) + turns.clip(-2.5 / width, 2.5 / width).cumsum()
            path = 4 * np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(0)
            path += self._somewhere(0.4) - path[count // 2]
            backdrops.add_shadow(backdrop, path, width, offset, darkness)
            axis = self.camera.rays(path) * np.linspace(depth, depth - 0.03, count)[:, None]
            material = "insulated" if rng.random() < 0.88 else self._pick("stranded", "rope")
            wire = self._wire(axis, self._radius(width, depth), material)
            rods.append(self._damaged(wire, int(rng.random() < 0.12 and width > 6)))
            for end in (axis, axis[::-1]) if rng.random() < 0.8 else ():
                rods += self._terminal(end, wire.radius)
        return self._world(backdrop, 1.03, rods)

    def _terminal(self, axis: Floats, radius: float) -> list[Rod]:
        """The pin or bared end of a cable, often behind a plastic sleeve. Neither is wire, nor damage."""
        rng, steps = self.rng, radius * np.linspace(0, 1, 12)[:, None] * unit(axis[-1] - axis[-2])
        bared = rng.random() < 0.3
        sleeve = axis[-1] + steps * (0.01 if bared else rng.uniform(2.5, 5.5))
        copper = rng.random() < (0.75 if bared else 0.08)
        metal = rng.uniform(110, 250) * np.array(
            [1, rng.uniform(0.4, 0.7), rng.uniform(0.3, 0.5)] if copper else [1] * 3
        )
        bend = steps[:, [1, 0, 2]] * (1, -1, 0) * np.linspace(0, rng.normal(0, 1.2 * bared), 12)[:, None]
        pin, ridges = sleeve[-1] + steps * rng.uniform(3, 8) + bend, rng.uniform(0.75, 1.15, 12)
        black, white = np.full(3, rng.uniform(15, 70)), np.full(3, rng.uniform(150, 235))
        plastic = rng.choice(np.array([black, black, black, white, (40, 55, 170), (190, 40, 40), (220, 190, 50)]))
        taper = np.interp(range(12), (0, 1, rng.uniform(4, 10), 11), (rng.uniform(0.6, 1), 1, 1, rng.uniform(0.4, 1)))
        return [
            Rod(pin, radius * rng.uniform(0.45, 0.9), "crimped", metal, self._seed(), profile=ridges),
            Rod(sleeve, radius * rng.uniform(1.05, 1.6), "plastic", plastic, self._seed(), profile=taper),
        ]

    def _close_up(self) -> World:
        rng = self.rng
        width = log_uniform(rng, 32, 240)
        axis = self._span(self._somewhere(0.2), rng.uniform(0, np.pi), 1.0, sag=rng.uniform(0, 0.02))
        wire = self._wire(axis, self._radius(width, 1.0), self._pick("rope", "rope", "rope", "stranded", "insulated"))
        backdrop = self._backdrop(0.4, backdrops.plain, backdrops.plain, backdrops.wood)
        backdrops.add_shadow(backdrop, self.camera.project(axis), width, rng.normal(0, 0.5, 2), rng.uniform(0, 0.6))
        backdrop = cv2.GaussianBlur(backdrop, (0, 0), log_uniform(rng, 0.5, 5))
        return self._world(backdrop, 2.5, [self._damaged(wire, rng.choice((0, 0, 1, 2)))])

    def _world(self, backdrop: Image, wall: float, rods: list[Rod]) -> World:
        return World(self.camera, backdrop, wall, rods, self.rng.uniform(-1.1, 1.1), self.rng.uniform(0.3, 0.9))

    def _backdrop(self, photographed: float, *drawn: Drawn) -> Image:
        rng, shape = self.rng, (self.camera.height, self.camera.width)
        if self.photographs and rng.random() < photographed:
            image = backdrops.photograph(self.photographs, shape, rng)
        else:
            image = drawn[rng.integers(len(drawn))](shape, rng)
        if rng.random() < 0.25:
            backdrops.add_marks(image, rng)
        return image

    def _span(self, through: Floats, angle: float, depth: float, sag: float | None = None) -> Floats:
        """A sagging axis that passes the pixel `through` at `depth` and leaves the image on both sides."""
        reach = 0.8 * lengths(self.size) * depth / self.camera.fx
        steps = np.linspace(-1, 1, 161)[:, None]
        direction = unit(np.array([np.cos(angle), np.sin(angle), self.rng.uniform(-0.3, 0.3)]))
        up = np.array([np.sin(angle), -np.cos(angle), 0]) * np.sign(np.cos(angle))
        rise = 2 * reach * (self.rng.uniform(0, 0.04) if sag is None else sag) * steps**2
        return self.camera.rays(through[None])[0] * depth + reach * steps * direction + rise * up

    def _wire(self, axis: Floats, radius: float, material: Material) -> Rod:
        rng, draw = self.rng, self.rng.random()
        if material != "insulated":
            colour = rng.uniform(55, 225) * (np.array([1, 0.66, 0.45]) if draw < 0.08 else rng.normal(1, 0.025, 3))
        elif draw < 0.3:
            colour = rng.choice((rng.uniform(12, 55), rng.uniform(12, 55), rng.uniform(110, 245))) + rng.normal(0, 3, 3)
        else:
            hue = rng.choice((rng.random(), 0.0, 0.05, 0.15, 0.6), p=(0.45, 0.15, 0.1, 0.15, 0.15)) + rng.normal(
                0, 0.015
            )
            colour = 255 * np.array(colorsys.hsv_to_rgb(hue % 1, rng.uniform(0.3, 0.95), rng.uniform(0.35, 1.0)))
        return Rod(axis, radius, material, colour, self._seed())

    def _damaged(self, wire: Rod, count: int) -> Rod:
        """Flaws on the part of the wire that is in view, well apart."""
        rng, arc = self.rng, arc_lengths(wire.axis)
        free = (np.abs(self.camera.project(wire.axis) / self.size - 0.5) < 0.42).all(1) & (wire.axis[:, 2] > 0)
        labels = (
            ("stripped", "stripped", "burn")
            if wire.material == "insulated"
            else ("break", "break", "burn", "corrosion")
        )
        flaws = []
        for _ in range(count):
            if not free.any():
                break
            index, label = rng.choice(np.flatnonzero(free)), str(rng.choice(labels))
            pixel = wire.axis[index, 2] / self.camera.fx
            extent = float(
                np.clip(wire.radius * rng.uniform(3, 10), rng.uniform(18, 30) * pixel, rng.uniform(45, 110) * pixel)
            )
            flaws.append(Flaw(label, float(arc[index]), extent, self._seed()))
            free &= np.abs(arc - arc[index]) > 2.5 * extent
        return replace(wire, flaws=tuple(flaws))

    def _clutter(self, depth: float, chance: float) -> list[Rod]:
        rng, rods = self.rng, list[Rod]()
        while rng.random() < chance and len(rods) < 3:
            rods.append(self._impostor(self._somewhere(0.45), depth, rng.uniform(22, 80)))
        return rods

    def _impostor(self, where: Floats, depth: float, width: float) -> Rod:
        """A branch, or a fitting of that width."""
        angle = self.rng.uniform(0, np.pi)
        if self.rng.random() < 0.25:
            return self._branch(where, angle, depth)
        return self._fitting(where, angle, depth, width)

    def _fitting(self, through: Floats, angle: float, depth: float, width: float) -> Rod:
        """A steel section or a string of insulators, `width` pixels wide."""
        rng, radius = self.rng, self._radius(width, depth)
        axis = self._span(through, angle, depth, sag=0)
        if rng.random() < 0.6:
            return Rod(axis, radius, "beam", rng.uniform(50, 210) + rng.normal(0, 8, 3), self._seed())
        steps = np.linspace(-1, 1, 240)
        axis = axis[80] + unit(axis[81] - axis[80]) * steps[:, None] * radius * rng.uniform(4, 8)
        sheds = 0.45 + 0.55 * (steps * rng.uniform(4, 8) % 1)
        colour = rng.choice([(110, 60, 45), (200, 200, 195), (110, 150, 145), (150, 60, 55)]) * rng.uniform(0.7, 1.1)
        return Rod(axis, radius, "porcelain", colour, self._seed(), profile=sheds)

    def _branch(self, root: Floats, angle: float, depth: float) -> Rod:
        rng = self.rng
        heading = angle + (rng.normal(0, 0.45, 30) * (rng.random(30) < 0.5)).cumsum().clip(-0.9, 0.9)
        path = root + 9 * np.column_stack([np.cos(heading), np.sin(heading)]).cumsum(0)
        taper, colour = (
            np.linspace(1, 0.15, 30) * rng.uniform(0.8, 1.2, 30),
            np.array([105, 88, 70]) * rng.uniform(0.4, 1.4),
        )
        radius = self._radius(rng.uniform(5, 18), depth)
        return Rod(self.camera.rays(path) * depth, radius, "bark", colour, self._seed(), profile=taper)

    def _somewhere(self, spread: float) -> Floats:
        return self.size * (0.5 + self.rng.uniform(-spread, spread, 2))

    def _radius(self, width_pixels: float, depth: float) -> float:
        return width_pixels * depth / self.camera.fx / 2

    def _pick(self, *materials: Material) -> Material:
        return materials[self.rng.integers(len(materials))]

    def _seed(self) -> int:
        return int(self.rng.integers(2**31))
