"""The look of each material, and of each kind of damage on it."""

import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats, Mask
from ..core.geometry import arc_lengths, interpolated, tangents, unit
from .noise import surface_noise
from .tube import Hits
from .world import Flaw, Rod

COPPER, ALUMINIUM = np.array([196.0, 120, 78]), np.array([190.0, 192, 196])
RUSTS = np.array([[140.0, 72, 34], [112, 60, 36], [165, 95, 45], [84, 150, 125]])


class Skin:
    """Coordinates on a rod's surface, in radii along it and radians around it."""

    def __init__(self, rod: Rod, hits: Hits, sun: float) -> None:
        self.u, self.angle = hits.along / rod.radius, np.arcsin(hits.across * 0.98)
        self.radius_pixels, self.sun = hits.radius_pixels, sun

    def resolved(self, period: float) -> Floats:
        """The contrast that the pixels keep of a pattern with this period in radii."""
        return np.exp(-((2.0 / (period * self.radius_pixels)) ** 2))

    def lit(self, colour: Floats, rng: Generator, gloss: float, texture: Floats | float = 1.0) -> Floats:
        ambient, round_ = rng.uniform(0.25, 0.9), self.resolved(1.5)
        diffuse = ambient + (1.1 - ambient) * np.cos(self.angle - self.sun).clip(0)
        highlight = np.exp(-(((self.angle - self.sun / 2) / rng.uniform(0.15, 0.55)) ** 2))
        shade = (round_ * diffuse + (1 - round_) * 0.95) * texture
        shade = shade * (1 + rng.uniform(0, 0.13) * np.sin(self.u / rng.uniform(8, 60) + rng.uniform(0, 7)))
        shine = gloss * (round_ * highlight + (1 - round_) * 0.25) * texture
        return colour * shade[:, None] + shine[:, None]

    def strands(self, count: int, twist: float, depth: float, rng: Generator, shift: Floats | float = 0.0) -> Floats:
        """Shading of `count` helical strands with grooves between them."""
        phase = count * (self.angle + twist * self.u) / (2 * np.pi) + shift
        own = rng.normal(0, 0.07, 64)[np.floor(phase).astype(int) % count % 64]
        ridge = np.abs(np.sin(np.pi * phase)) ** rng.uniform(0.4, 1.0)
        return 1 + (depth * (ridge - 0.72) + own) * self.resolved(2 * np.pi / count)


def _stranded(skin: Skin, colour: Floats, rng: Generator) -> Floats:
    twist = rng.choice((-1, 1)) * rng.uniform(0.18, 0.6)
    texture = skin.strands(int(rng.choice((6, 8, 12, 12, 18, 24))), twist, rng.uniform(0.5, 1.0), rng)
    grime = 1 + rng.uniform(0.01, 0.08) * surface_noise(skin.u / 2, skin.angle * 3, rng)
    return skin.lit(colour, rng, rng.uniform(0, 90), texture * grime)


def _rope(skin: Skin, colour: Floats, rng: Generator) -> Floats:
    twist, count = rng.choice((-1, 1)) * rng.uniform(0.3, 0.6), int(rng.choice((6, 6, 7, 8)))
    bundle = count * (skin.angle + twist * skin.u) / (2 * np.pi)
    bend = 0.37 * np.floor(bundle) + rng.uniform(0.3, 1.5) * np.sin(np.pi * (bundle % 1))
    wires = skin.strands(
        int(rng.integers(30, 64)), twist * rng.choice((rng.uniform(-0.3, 0.4), 1.8)), rng.uniform(0.4, 1.0), rng, bend
    )
    scuffs = 1 + rng.uniform(0.02, 0.13) * surface_noise(skin.u * 2.5, skin.angle * 14, rng) * skin.resolved(0.1)
    texture = skin.strands(count, twist, rng.uniform(0.35, 0.9), rng) * wires * scuffs
    return skin.lit(colour, rng, rng.uniform(0, 0.6) * colour.max(), texture)


def _insulated(skin: Skin, colour: Floats, rng: Generator) -> Floats:
    colours = np.tile(colour, (len(skin.u), 1))
    style, side = rng.random(), np.abs(skin.angle - np.sin(skin.u / rng.uniform(10, 60) + rng.uniform(0, 7)))
    if style < 0.3 and colour[1] > 1.4 * colour[2]:
        colours[side < 0.45] = rng.choice([(40, 120, 50), (30, 70, 40)])
    elif style > 0.85:  # Printed lettering.
        letters = (side < 0.25) & (np.sin(skin.u / 12) > 0.3) & (surface_noise(skin.u * 3, skin.angle * 5, rng) > 0)
        colours[letters] = 0.5 * colour + (100 if colour.mean() < 130 else 10)
    return skin.lit(colours, rng, rng.uniform(0, 1) ** 2 * 130, 1 + 0.015 * surface_noise(skin.u, skin.angle, rng))


def _beam(skin: Skin, colour: Floats, rng: Generator) -> Floats:
    faces = np.where(np.sin(skin.angle) < rng.uniform(-0.8, 0.8), 1.0, rng.uniform(0.5, 0.85))
    shade = faces * (1 + rng.uniform(0.01, 0.08) * surface_noise(skin.u / 2, skin.angle * 2, rng))
    bolts = ((skin.u % rng.uniform(3, 9)) - 1) ** 2 + np.sin(skin.angle) ** 2 < rng.choice((0, 0.07))
    return colour * np.where(bolts, 0.45, shade)[:, None]


def _bark(skin: Skin, colour: Floats, rng: Generator) -> Floats:
    return skin.lit(colour, rng, 0, 1 + 0.2 * surface_noise(skin.u / 2, skin.angle * 2, rng))


def _smooth(skin: Skin, colour: Floats, rng: Generator) -> Floats:
    return skin.lit(colour, rng, rng.uniform(20, 110))


def _crimped(skin: Skin, colour: Floats, rng: Generator) -> Floats:
    dents = surface_noise(skin.u * rng.uniform(0.7, 1.6), skin.angle, rng)
    return skin.lit(colour, rng, rng.uniform(0, 110), (1 + rng.uniform(0, 0.4) * dents).clip(0.2))


def _plastic(skin: Skin, colour: Floats, rng: Generator) -> Floats:
    return skin.lit(colour, rng, 70 * rng.random() ** 3, 1 + 0.08 * surface_noise(skin.u, skin.angle, rng))


def _porcelain(skin: Skin, colour: Floats, rng: Generator) -> Floats:
    return skin.lit(colour, rng, rng.uniform(20, 90), 0.4 + 0.7 * skin.radius_pixels / skin.radius_pixels.max())


MATERIALS = {
    "stranded": _stranded,
    "rope": _rope,
    "insulated": _insulated,
    "beam": _beam,
    "bark": _bark,
    "metal": _smooth,
    "crimped": _crimped,
    "plastic": _plastic,
    "porcelain": _porcelain,
}


def paint(rod: Rod, hits: Hits, sun: float) -> tuple[Floats, list[Mask]]:
    """The colour of each hit, and for each flaw the hits that show it."""
    skin = Skin(rod, hits, sun)
    colours = MATERIALS[rod.material](skin, rod.colour, np.random.default_rng(rod.seed))
    return colours, [_paint_flaw(flaw, rod, skin, colours) for flaw in rod.flaws]


def _paint_flaw(flaw: Flaw, rod: Rod, skin: Skin, colours: Floats) -> Mask:
    rng = np.random.default_rng(flaw.seed)
    half = flaw.extent / 2 / rod.radius
    grain = 3.0 / min(half, 2.5)
    rough, specks = (surface_noise(skin.u * scale, skin.angle * scale, rng) for scale in (grain / 2, 2 * grain))
    side = _break_side(flaw) if flaw.label == "break" else rng.uniform(-0.6, 0.6)
    around = (skin.angle - side) / (half * rng.uniform(0.6, 1.1) * (0.5 if flaw.label == "break" else 1))
    lengthwise = np.abs(skin.u - flaw.along / rod.radius) / half
    distance = (np.hypot(lengthwise, around) if half < 1.5 else lengthwise) + 0.1 * (rough + 0.5).clip(0)
    share = ((1.1 - distance) / 0.25).clip(0, 1)
    if flaw.label == "burn":
        soot = colours * rng.uniform(0.1, 0.3) + rng.uniform(0, 1) * np.array([22, 12, 4])
        if rod.colour.max() < 75:  # Soot does not show on black, but ash does.
            soot = soot + (55 + 25 * rough)[:, None]
        melted = ((specks + 0.6 * rough - rng.uniform(0, 1.0) - distance) * 2).clip(0, 1) * rng.uniform(90, 230)
        look = soot + melted[:, None]
    elif flaw.label == "corrosion":
        look = rng.choice(RUSTS) * (0.55 + colours.mean(1) / 380 + 0.15 * specks)[:, None]
        share *= (rough + 1.7).clip(0.4, 1)
    elif flaw.label == "stripped":
        look = _stranded(skin, COPPER if rng.random() < 0.55 else ALUMINIUM, rng)
        look[np.abs(skin.angle) > 1.15] *= 0.5
        share = (distance < 1).astype(float)
    else:  # Gaps that the broken strands have left, with bright cut ends.
        gaps = surface_noise(skin.u * grain / 8, (skin.angle + 0.35 * skin.u) * grain * 1.5, rng) > 0
        look = (
            colours * np.where(gaps, rng.uniform(0.2, 0.5 if half > 1.5 else 0.9), 1.0)[:, None]
            + 120 * (specks > 1.3)[:, None]
        )
    colours += share[:, None] * (look - colours)
    return np.asarray(distance < 1)


def _break_side(flaw: Flaw) -> float:
    """The angle around the wire, from the line of sight, at which its strands broke."""
    return float(np.random.default_rng([flaw.seed, 2]).uniform(-1.4, 1.4))


def broken_strands(rod: Rod, flaw: Flaw) -> list[Rod]:
    """The strands that stand off a break."""
    rng = np.random.default_rng([flaw.seed, 1])
    arc, at = arc_lengths(rod.axis), np.array([flaw.along])
    centre, direction = interpolated(at, arc, rod.axis)[0], interpolated(at, arc, tangents(rod.axis))[0]
    facing = -unit(centre - direction * (centre @ direction))
    sideways, fine = np.cross(facing, direction), flaw.extent < 3 * rod.radius
    first_angle, steps = _break_side(flaw), np.linspace(0, 1, 12)[:, None]
    strands = []
    for index in range(rng.integers(1, 3) if fine else rng.integers(2, 7)):
        angle = first_angle + rng.normal(0, 0.2) if fine else rng.choice((-1, 1)) * rng.uniform(0.7, 1.5)
        outward, way = facing * np.cos(angle) + sideways * np.sin(angle), direction * rng.choice((-1, 1))
        lift = 0.9 * rod.radius + flaw.extent * rng.uniform(0.2, 0.65) * steps ** rng.uniform(1, 2.2)
        axis = centre + way * flaw.extent * (steps * rng.uniform(0.6, 1.0) - 0.5) + outward * lift
        radius = rod.radius * (rng.uniform(0.04, 0.07) if fine else rng.uniform(0.12, 0.24))
        colour = rod.colour * rng.uniform(0.7, 1.3) if rod.material != "insulated" else COPPER
        strands.append(Rod(axis, radius, "metal", colour, flaw.seed + index))
    return strands
