"""Ray casting of a round tube around a curve."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from ..core.arrays import Floats, Indices
from ..core.camera import Camera
from ..core.geometry import arc_lengths, lengths, tangents, unit

MAX_TURN = 1.5
"""A curve is cast in pieces that turn less than this many radians, so that none crosses itself."""
NEAREST_DEPTH = 0.02


@dataclass(frozen=True, eq=False)
class Hits:
    """The pixels that a tube touches."""

    pixels: Indices
    coverage: Floats
    """The share of each pixel that it covers; over a half exactly where the pixel's central ray hits."""
    depth: Floats
    along: Floats
    """Arc length in metres."""
    across: Floats
    """From -1 at one edge to 1 at the other."""
    radius_pixels: Floats


def cast(axis: Floats, radii: Floats, camera: Camera) -> Iterator[Hits]:
    """`axis` is N×3 in the optical frame, and `radii` has a radius for each of its points."""
    arc, directions = arc_lengths(axis), tangents(axis)
    depth = np.maximum(axis[:, 2], NEAREST_DEPTH)
    path = camera.project(np.column_stack([axis[:, :2], depth])).clip(-1e5, 1e5)
    # Off the optical axis, a tube looks wider than its depth alone makes it.
    thickness = (2 * camera.fx * radii * lengths(axis) / depth**2 + 5).clip(max=4000).astype(int)
    pieces = (arc_lengths(tangents(path)) / MAX_TURN).astype(int)
    ends = [0, *np.flatnonzero(np.diff(pieces[:-1])) + 1, len(axis) - 1]
    corners = np.rint(path).astype(int).tolist()
    for first, last in pairwise(ends):
        canvas = np.zeros((camera.height, camera.width), np.uint16)
        stride = max(
            1, int(thickness[first:last].min() / 4 / (lengths(np.diff(path[first : last + 1], axis=0)).mean() + 1e-6))
        )
        for start in range(first, last, stride):
            if axis[start, 2] > NEAREST_DEPTH:
                stop = min(start + stride, last)
                cv2.line(canvas, corners[start], corners[stop], (start + 1,), int(thickness[start : stop + 1].max()))
        pixels = np.flatnonzero(canvas)
        rays = unit(camera.rays(np.column_stack(np.divmod(pixels, camera.width)[::-1])))
        nearest = canvas.ravel()[pixels].astype(int) - 1
        for _ in range(3):  # Slide to the part of the axis that each ray passes closest.
            origin, direction = axis[nearest], directions[nearest]
            cosine = np.einsum("ij,ij->i", rays, direction)
            sine_squared = np.maximum(1 - cosine**2, 1e-4)
            on_ray, on_axis = np.einsum("ij,ij->i", origin, rays), np.einsum("ij,ij->i", origin, direction)
            along = arc[nearest] + (cosine * on_ray - on_axis) / sine_squared
            nearest = np.searchsorted((arc[1:] + arc[:-1]) / 2, along)
        reach = (on_ray - cosine * on_axis) / sine_squared
        offset = np.einsum("ij,ij->i", origin, np.cross(rays, direction)) / np.sqrt(sine_squared)
        radius = np.interp(along, arc, radii)
        pixel = np.maximum(reach, NEAREST_DEPTH) * rays[:, 2] / camera.fx
        coverage = np.minimum((radius - np.abs(offset)) / pixel + 0.5, 2 * radius / pixel).clip(0, 1)
        kept = (coverage > 0) & (along >= arc[first]) & (along < arc[last]) & (reach > NEAREST_DEPTH)
        surface = (reach - np.sqrt((radius**2 - offset**2).clip(0) / sine_squared)) * rays[:, 2]
        across = (offset / radius).clip(-1, 1)
        if kept.any():
            yield Hits(*(values[kept] for values in (pixels, coverage, surface, along, across, radius / pixel)))
