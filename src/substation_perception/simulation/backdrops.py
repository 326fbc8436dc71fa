"""What lies behind the wires: photographs, drawn surfaces, and flat marks that look like wires."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats, Image
from ..io.images import read_image
from .light import log_uniform
from .noise import smooth_noise

Shape = tuple[int, int]
_photograph = lru_cache(256)(read_image)


def _picture(values: Floats) -> Image:
    return values.clip(0, 255).astype(np.uint8)


def _grey(rng: Generator, low: float, high: float, tint: float = 6) -> Floats:
    return rng.uniform(low, high) + rng.normal(0, tint, 3)


def _anywhere(shape: tuple[int, ...], rng: Generator, count: "int | np.integer[Any]", margin: float = 0.0) -> Floats:
    return rng.uniform(-margin, 1 + margin, (count, 2)) * (shape[1], shape[0])


def _stroke(image: Image, points: Floats, colour: Floats, width: float) -> None:
    cv2.polylines(image, [(points * 16).astype(np.int32)], False, colour.tolist(), max(1, round(width)), cv2.LINE_AA, 4)


def photograph(paths: Sequence[Path], shape: Shape, rng: Generator) -> Image:
    """A random part of one of the pictures; a small picture is mirrored at its edges instead of enlarged far."""
    picture = _photograph(paths[int(rng.integers(len(paths)))])
    matrix = cv2.getRotationMatrix2D((0, 0), rng.choice((0, 0, 90, rng.uniform(0, 360))), rng.uniform(0.7, 1.35))
    centre = rng.uniform(0.3, 0.7, 2) * picture.shape[1::-1]
    matrix[:, 2] = centre - matrix[:, :2] @ (shape[1] / 2, shape[0] / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


def plain(shape: Shape, rng: Generator) -> Image:
    """A wall, a sheet of paper or black cloth, with a few other sheets on it."""
    level = rng.choice((rng.uniform(0, 25), rng.uniform(60, 200), rng.uniform(170, 250)), p=(0.2, 0.4, 0.4))
    image = np.full((*shape, 3), _picture(_grey(rng, level, level, level / 25)))
    for _ in range(rng.integers(0, 3) if level > 25 else 0):
        corners = cv2.boxPoints(
            (_anywhere(shape, rng, 1, 0.3)[0], rng.uniform(0.4, 1.2, 2) * shape, rng.uniform(0, 90))
        )
        cv2.fillConvexPoly(image, corners.astype(np.int32), _grey(rng, 40, 240, 14).tolist(), cv2.LINE_AA)
    shade = 1 + 0.07 * smooth_noise(shape, 250, rng) + rng.uniform(0, 0.04) * smooth_noise(shape, 2.5, rng)
    return _dusty(_picture(image * shade[..., None]), rng)


def _dusty(image: Image, rng: Generator) -> Image:
    """Specks and scratches, which are not damage."""
    for spot in _anywhere(image.shape, rng, rng.choice((0, 4, 12))):
        colour = image[0, 0] * rng.uniform(0.3, 1) + log_uniform(rng, 3, 90) * (image[0, 0].max() < 60)
        _stroke(image, spot + rng.normal(0, log_uniform(rng, 0.3, 6), (2, 2)), colour, rng.uniform(1, 2.5))
    return image


def wood(shape: Shape, rng: Generator) -> Image:
    rings = np.sin(smooth_noise(shape, (rng.uniform(25, 90), 600), rng) * rng.uniform(4, 14)) ** 4
    shade = 1 - rng.uniform(0.05, 0.3) * rings + 0.035 * smooth_noise(shape, (2, 60), rng)
    colour = rng.uniform(110, 245) * np.array([1, 0.88, 0.68]) ** rng.uniform(0.3, 2)
    image = _picture(shade[..., None] * colour)
    for knot in _anywhere(shape, rng, rng.integers(0, 4)):
        cv2.circle(image, knot.astype(int).tolist(), int(rng.integers(3, 14)), (colour * 0.5).tolist(), -1, cv2.LINE_AA)
    return _dusty(image, rng)


def foliage(shape: Shape, rng: Generator) -> Image:
    """Trees or scrub from above, with twigs."""
    leaves = sum(rng.uniform(0.1, 0.35) * smooth_noise(shape, cell, rng) for cell in (1.8, 4, 11, 40))
    mix = (0.5 + 0.4 * smooth_noise(shape, rng.uniform(8, 90), rng)).clip(0, 1)[..., None]
    green, brown = np.array([70, 100, 55]) + rng.normal(0, 10, 3), np.array([125, 108, 90]) + rng.normal(0, 8, 3)
    image = _picture((green * mix + brown * (1 - mix)) * np.exp(leaves)[..., None] * rng.uniform(0.5, 1.2))
    for start in _anywhere(shape, rng, rng.choice((0, 30, 200))):
        steps = rng.normal(0, 5, 2) + rng.normal(0, 2.5, (rng.integers(3, 12), 2))
        _stroke(image, start + steps.cumsum(0), brown * rng.uniform(0.3, 1.6), rng.choice((1, 1, 2)))
    return image


def thicket(shape: Shape, rng: Generator) -> Image:
    """Sunlit leaves and bare branches, in sharp focus over deep shade or pale ground."""
    ground = _grey(rng, 130, 215, 8) if rng.random() < 0.35 else _grey(rng, 8, 70, 4)
    shade = np.where(smooth_noise(shape, (rng.uniform(20, 90), 90), rng) > rng.uniform(-0.5, 1.5), 0.4, 1.0)
    image = _picture(ground * (shade * (1 + 0.15 * smooth_noise(shape, 2.5, rng)))[..., None])
    bark = np.array([125, 110, 92]) * log_uniform(rng, 0.3, 1.5) + rng.normal(0, 6, 3)
    for root in _anywhere(shape, rng, rng.choice((0, 3, 8, 16))):
        _tree(image, root, rng.uniform(0, 2 * np.pi), rng.uniform(40, 100), bark * rng.uniform(0.7, 1.3), rng)
    green = np.array([rng.uniform(70, 150), 125, rng.uniform(40, 110)])
    crowns = smooth_noise(shape, rng.uniform(25, 110), rng) + rng.uniform(-1, 1.5)
    for _ in range(rng.choice((0, 2, 3, 4))):
        leaves = smooth_noise(shape, tuple(rng.uniform(2, 7, 2)), rng) + crowns.clip(-2, 0) > rng.uniform(0.5, 1.2)
        lit = green * np.exp(0.5 * smooth_noise(shape, 4, rng)[leaves][:, None]) * log_uniform(rng, 0.3, 1.6)
        image[leaves] = _picture(lit)
    return image


def yard(shape: Shape, rng: Generator) -> Image:
    """Sky over gravel, with cabinets and perhaps a bare tree."""
    height, width = shape
    top = np.array([110, 155, 220]) * rng.uniform(0.7, 1.1) if rng.random() < 0.55 else _grey(rng, 100, 215, 3)
    sky = top + np.linspace(0, rng.uniform(0, 0.6), height)[:, None, None] * (230 - top)
    clouds = (smooth_noise(shape, (70, 170), rng) + 0.3 * smooth_noise(shape, 22, rng) - 0.3).clip(0, 1)
    image = _picture(sky + rng.uniform(0, 0.8) * clouds[..., None] * (240 - sky))
    horizon = int(height * rng.uniform(0.55, 1.1))
    gravel = _grey(rng, 70, 150) * (1 + 0.16 * smooth_noise(shape, 2.5, rng))[..., None]
    image[horizon:] = _picture(gravel[horizon:])
    for _ in range(rng.integers(0, 6)):
        left, size = rng.uniform(-0.1, 1) * width, rng.uniform(0.08, 0.32, 2) * (width, height)
        colour, base = _grey(rng, 50, 190, 9), horizon + rng.uniform(0, 0.1) * height
        cv2.rectangle(image, (int(left), int(base - size[1])), (int(left + size[0]), int(base)), colour.tolist(), -1)
        for x in left + size[0] * np.linspace(0.15, 0.85, rng.integers(0, 7)):
            _stroke(image, np.array([[x, base - 0.85 * size[1]], [x, base - 0.15 * size[1]]]), colour * 0.7, 2)
    if rng.random() < 0.35:
        _tree(image, np.array([rng.uniform(0, width), horizon]), -np.pi / 2, height / 5, _grey(rng, 30, 90), rng)
    return image


def _tree(image: Image, root: Floats, heading: float, length: float, colour: Floats, rng: Generator) -> None:
    headings = heading + rng.normal(0, 0.16, 4).cumsum()
    points = np.vstack([root, root + np.column_stack([np.cos(headings), np.sin(headings)]).cumsum(0) * length / 4])
    _stroke(image, points, colour, length / 22)
    for _ in range(3 if length > 22 else 0):
        _tree(image, points[rng.integers(2, 5)], heading + rng.normal(0, 0.5), length * 0.68, colour, rng)


def add_marks(image: Image, rng: Generator) -> None:
    """Flat look-alikes: joints, cracks, road paint, lettering, a lattice, or a printed pattern."""
    kind, shape = rng.integers(6), image.shape
    marked, angle = image.copy(), rng.choice((0, np.pi / 2, rng.uniform(0, np.pi))) + rng.normal(0, 0.03)
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    centre, reach = _anywhere(shape, rng, 1)[0], np.array([[-1.5], [1.5]]) * max(shape)
    if kind == 0:
        pitch, colour, width = rng.uniform(25, 110), _grey(rng, 10, 230), rng.uniform(1, 4)
        for step in range(-30, 30):
            _stroke(marked, centre + reach * along + step * pitch * across, colour, width)
            _stroke(marked, centre + reach * across + step * pitch * along, colour, width)
    elif kind == 1:
        for start in _anywhere(shape, rng, rng.integers(1, 5)):
            _stroke(marked, start + (rng.normal(0, 3, 2) + rng.normal(0, 3, (70, 2))).cumsum(0), _grey(rng, 0, 50), 1)
    elif kind == 2:
        _stroke(marked, centre + reach * along, _grey(rng, 50, 120), rng.uniform(90, 260))
        paint, width = np.array([225, 220, rng.choice((215, 70))]), rng.uniform(5, 20)
        dash = 120 if width > 12 else rng.uniform(45, 70)
        for start in np.arange(reach.min(), reach.max(), 120):
            ends = start + np.array([[0], [dash]])
            _stroke(marked, centre + ends * along, paint, width)
    elif kind == 3:
        for start in _anywhere(shape, rng, rng.integers(1, 7), 0.1):
            text, size = "".join(map(chr, rng.integers(48, 91, rng.integers(2, 12)))), log_uniform(rng, 0.4, 3)
            ink = rng.uniform(0, 255, 3).tolist()
            cv2.putText(marked, text, start.astype(int).tolist(), 0, size, ink, round(size * 2), cv2.LINE_AA)
    elif kind == 4:
        span, colour = rng.uniform(25, 80), _grey(rng, 40, 220)
        stations = np.arange(reach.min(), reach.max(), span)[:, None]
        for side in (0, 1):
            _stroke(marked, centre + reach * along + side * span * across, colour, span / 10)
            zigzag = (np.arange(len(stations))[:, None] + side) % 2
            _stroke(marked, centre + stations * along + zigzag * span * across, colour * 0.85, span / 20)
    else:
        for spot in _anywhere(shape, rng, rng.integers(3, 40)):
            box = (spot.tolist(), rng.uniform(8, 110, 2).tolist(), rng.uniform(0, 180))
            corners = cv2.boxPoints(box).astype(np.int32)
            if rng.random() < 0.5:
                cv2.ellipse(marked, box, rng.uniform(0, 255, 3).tolist(), -1, cv2.LINE_AA)
            else:
                cv2.fillConvexPoly(marked, corners, rng.uniform(0, 255, 3).tolist(), cv2.LINE_AA)
    share = rng.uniform(0.2, 0.7) if kind < 2 else rng.uniform(0.7, 1.0)
    cv2.addWeighted(marked, share, image, 1 - share, 0, dst=image)


def add_shadow(image: Image, path: Floats, width: float, offset: Floats, darkness: float) -> None:
    """The soft shadow of a cable that lies on the backdrop."""
    shadow = np.zeros(image.shape[:2], np.uint8)
    _stroke(shadow, path + offset * width, np.array([255 * darkness]), 1.2 * width)
    spread = 2 * int(width * 0.5) + 3
    light = cv2.cvtColor(255 - cv2.blur(cv2.blur(shadow, (spread, spread)), (3, 3)), cv2.COLOR_GRAY2RGB)
    cv2.multiply(image, light, dst=image, scale=1 / 255)
