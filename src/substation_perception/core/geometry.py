"""Rigid transforms, polylines and pixel positions."""

import cv2
import numpy as np

from .arrays import Floats, Indices

MAX_SAMPLES = 400
_ONES, _NEXT, _LAST = np.ones(4, np.float32), np.array([1, 2, 0]), np.array([2, 0, 1])


# The wire geometry calls these hundreds of times a frame on short arrays, where numpy's general forms cost most.


def dots(a: Floats, b: Floats) -> Floats:
    return (a * b) @ _ONES[: a.shape[-1]]


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(dots(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(lengths(vectors), 1e-12)[..., None]


def cross(a: Floats, b: Floats) -> Floats:
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def squared_distances(a: Floats, b: Floats) -> Floats:
    """From each of N points to each of M, as N×M."""
    squares = a @ (-2 * b.T)
    squares += dots(b, b)
    squares += dots(a, a)[:, None]
    return squares


def clipped(values: Floats, low: float, high: float) -> Floats:
    return np.minimum(np.maximum(values, low), high)


def evenly(stop: float, count: int) -> Floats:
    """`count` values from 0 to `stop`."""
    return np.arange(count) / (count - 1) * stop


def transformed(points: Floats, matrix: Floats) -> Floats:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def rigid(rotation: Floats, translation: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, translation
    return matrix


def rotation_about(vector: Floats) -> Floats:
    """The rotation about `vector` by its length in radians."""
    return cv2.Rodrigues(np.asarray(vector, float))[0]


def rotation_from_quaternion(quaternion: Floats) -> Floats:
    x, y, z, w = unit(np.asarray(quaternion, float))
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * skew + 2 * skew @ skew


def quaternion_from_rotation(rotation: Floats) -> Floats:
    """x, y, z, w, with w not negative."""
    products = np.empty((4, 4))  # Four times the quaternion's outer product with itself.
    trace, turn = np.trace(rotation), rotation - rotation.T
    products[:3, :3] = rotation + rotation.T + (1 - trace) * np.eye(3)
    products[3] = products[:, 3] = turn[2, 1], turn[0, 2], turn[1, 0], 1 + trace
    quaternion = unit(products[products.diagonal().argmax()])
    return -quaternion if quaternion[3] < 0 else quaternion


def arc_lengths(line: Floats) -> Floats:
    return np.concatenate([[0.0], lengths(line[1:] - line[:-1]).cumsum()])


def interpolated(at: Floats, stations: Floats, values: Floats) -> Floats:
    """`np.interp` for each column of `values`."""
    return np.array([np.interp(at, stations, column) for column in values.T]).T


def resampled(line: Floats, spacing: float) -> Floats:
    """Evenly spaced points from one end of a polyline to the other; a very long one gets wider spaces."""
    arc = arc_lengths(line)
    return interpolated(evenly(arc[-1], max(2, round(min(arc[-1] / spacing, MAX_SAMPLES)) + 1)), arc, line)


def tangents(line: Floats) -> Floats:
    padded = np.concatenate([line[:1], line, line[-1:]])
    return unit(padded[2:] - padded[:-2])


def nearest_on_line(point: Floats, line: Floats) -> tuple[Floats, Floats]:
    """The point of a polyline that is nearest to `point`, and the line's direction there."""
    steps = line[1:] - line[:-1]
    shares = (((point - line[:-1]) * steps).sum(1) / np.maximum((steps * steps).sum(1), 1e-18)).clip(0, 1)
    feet = line[:-1] + shares[:, None] * steps
    best = lengths(feet - point).argmin()
    return feet[best], unit(steps[best])


def pixel_positions(pixels: Indices, width: int) -> Floats:
    positions = np.empty((len(pixels), 2))
    rows = pixels // width
    positions[:, 0], positions[:, 1] = pixels - rows * width, rows
    return positions
