"""The stretches of a mask whose two edges run side by side. Crossings, forks and blobs fall between them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..core.arrays import Floats, Image, Indices, Mask
from ..core.geometry import clipped, lengths, unit
from ..core.segmentation import EDGE

MIN_OUTLINE_PIXELS = 16
MAX_OUTLINES = 400
MAX_RIBBONS = 400
MAX_WIDENING = 0.24
"""Change of width per length."""
MAX_BEND = 1.3
"""Radians that an edge may turn over one width."""
MAX_SAMPLES = 30_000


@dataclass(frozen=True, eq=False)
class Ribbon:
    centres: Floats
    """N×2 pixel positions, in order."""
    widths: Floats
    shared: bool = False
    """It is one side of two wires that touch, so its width and centre are inferred."""

    @cached_property
    def length(self) -> float:
        return float(lengths(self.centres[1:] - self.centres[:-1]).sum())

    def __getitem__(self, part: slice) -> "Ribbon":
        return Ribbon(self.centres[part], self.widths[part], self.shared)


def runs(flags: Mask) -> list[tuple[int, int]]:
    """The start and stop of each run of True."""
    padded = np.concatenate([[False], flags, [False]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def sampled(image: Image, positions: Floats, interpolation: int = cv2.INTER_LINEAR, outside: float = 0) -> Image:
    """The image's values at an N×M×2 grid of positions."""
    grid = positions.astype(np.float32)
    return cv2.remap(image, grid, None, interpolation, borderValue=(outside,))


def profiles(
    image: Image,
    starts: Floats,
    steps: Floats,
    offsets: Floats,
    interpolation: int = cv2.INTER_LINEAR,
    outside: float = 0,
) -> Image:
    """The image's N×M values at `starts` + `offsets` × `steps`."""
    terms = np.array([np.ones(len(offsets)), offsets], np.float32)  # A product of matrices is the fastest way there.
    x, y = (np.array([starts[:, axis], steps[:, axis]], np.float32).T @ terms for axis in (0, 1))
    return cv2.remap(image, x, y, interpolation, borderValue=(outside,))


def find_ribbons(mask: Mask, field: Image) -> list[Ribbon]:
    """Longest first. Pinholes in `field` are filled."""
    outlines, hierarchy = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    longest = sorted(range(len(outlines)), key=lambda index: -len(outlines[index]))[:MAX_OUTLINES]
    parts: dict[int, list[int]] = {}
    for index in longest:
        parent = hierarchy[0, index, 3]
        parts.setdefault(index if parent < 0 else parent, []).append(index)
    found = []
    for outer, members in parts.items():
        area = sum(cv2.contourArea(outlines[index]) * (1 if index == outer else -1) for index in members)
        width = 2 * max(area, 0) / max(sum(cv2.arcLength(outlines[index], True) for index in members), 1) + 1
        usable = [index for index in members if len(outlines[index]) >= max(MIN_OUTLINE_PIXELS, 1.5 * width)]
        for index in set(members) - {outer, *usable}:
            cv2.fillPoly(field, [outlines[index]], (255,))
        for index in usable:
            found += _along_outline(outlines[index][:, 0], field, width)
    return _without_repeats(found, mask.shape)


def _along_outline(outline: Indices, field: Image, usual_width: float) -> list[Ribbon]:
    """Measure straight across the mask from points of one outline."""
    count = len(outline)
    step = max(2, round(usual_width / 6), count // MAX_SAMPLES + 1)
    reach = max(4, round(usual_width * 0.6))
    wrapped = outline.take(np.arange(-reach, count + reach), 0, mode="wrap").astype(np.float32)
    slope = np.arange(-reach, reach + 1, dtype=np.float32)[:, None]
    heading = unit(cv2.filter2D(wrapped, -1, slope * (reach + 1 - np.abs(slope)))[reach:-reach:step])
    starts, inward = outline[::step].astype(np.float32), heading[:, ::-1] * np.array([1, -1], np.float32)

    spacing = max(1.0, usual_width / 24)
    fine = np.arange(1, 1.8 * usual_width + 5, spacing)
    offsets = np.concatenate([[-2.5, -1.0, 0.0], fine, fine[-1] * 1.08 ** np.arange(1, 22)]).astype(np.float32)
    profile = profiles(field, starts, inward, offsets)
    outside = profile <= int(EDGE)
    beyond = outside[:, 3:].argmax(1) + 3
    near = _crossing(profile, offsets, 1 + outside[:, 1])
    far = _crossing(profile, offsets, beyond)
    widths, centres = far - near, starts + inward * ((near + far) / 2)[:, None]

    index = np.arange(len(starts))
    good = outside[index, beyond]
    for axis, side in enumerate(field.shape[::-1]):  # Both edges must lie inside the image.
        good &= np.abs(centres[:, axis] - (side - 1) / 2) + np.abs(inward[:, axis] * widths / 2) < side / 2 - 0.75
    apart = max(1, round(reach * 0.75 / step))
    before, after = (index - apart) % len(index), (index + apart) % len(index)
    span = 2 * apart * step
    change = np.maximum(np.abs(widths[after] - widths), np.abs(widths[before] - widths))
    good &= (np.abs(widths[after] - widths[before]) < MAX_WIDENING * span + 0.4) & (change < 0.25 * span + 0.6)
    bend = lengths(heading.take(after, 0) - heading.take(before, 0))
    good &= bend < np.minimum(MAX_BEND * span / np.maximum(widths, 1), 1.0)

    order = (index + good.argmin()) % len(index)
    whole = Ribbon(centres.take(order, 0).astype(float), widths[order].astype(float))
    return [whole[start:stop] for start, stop in runs(good[order]) if stop - start >= 3]


def _crossing(profile: Image, offsets: Floats, second: Indices) -> Floats:
    """Where each row passes `EDGE`, between its sample `second` and the one before."""
    rows = np.arange(len(profile))
    before, after = (profile[rows, column] - np.float32(EDGE) for column in (second - 1, second))
    share = clipped(before / (before - after + (before == after)), 0, 1)
    return offsets[second - 1] + share * (offsets[second] - offsets[second - 1])


def _without_repeats(ribbons: list[Ribbon], shape: tuple[int, ...]) -> list[Ribbon]:
    """Each stretch is found from both of its edges: keep the longer view, and what the other adds."""
    taken, kept = np.zeros(shape, np.uint8), []
    for ribbon in sorted(ribbons, key=lambda ribbon: -len(ribbon.widths))[: 2 * MAX_RIBBONS]:
        points = np.rint(ribbon.centres).astype(np.int32)
        for start, stop in runs(taken[points[:, 1], points[:, 0]] == 0):
            part = ribbon[start:stop]
            width = float(part.widths.sum()) / (stop - start)
            if stop - start >= 3 and part.length >= max(5.0, 0.7 * width):
                kept.append(part)
                corners = points[[*range(start, stop, 3), stop - 1]]
                cv2.polylines(taken, [corners], False, (1,), max(3, round(0.6 * width)))
    return sorted(kept, key=lambda ribbon: -ribbon.length)[:MAX_RIBBONS]
