"""One view of a frame's 3D measurements, whether they came as a depth image or as a cloud."""

from functools import cached_property

import numpy as np

from ..core.arrays import Floats, Indices
from ..core.camera import Camera
from .tracing import pixel_positions

NEAREST = 0.01
_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)])


class DepthImage:
    def __init__(self, depth: Floats, camera: Camera) -> None:
        self.depth, self.camera = depth, camera

    def at(self, pixels: Indices) -> tuple[Floats, Floats, Indices]:
        """The points measured in `pixels`: in 3D, in the image, and each one's index into `pixels`."""
        depths = self.depth.ravel()[pixels]
        owners = np.flatnonzero((depths > 0) & (depths < np.inf))
        positions = pixel_positions(pixels[owners], self.camera.width)
        return self.camera.rays(positions) * depths[owners, None], positions, owners

    def around(self, low: Floats, high: Floats) -> tuple[Floats, Indices]:
        """At least the points in the box from `low` to `high`, and their pixels; -1 for one outside the image."""
        corners = low + _CORNERS * (high - low)
        corners[:, 2] = np.maximum(corners[:, 2], NEAREST)
        left, top, right, bottom = 0, 0, self.camera.width, self.camera.height
        if not self.camera.distorted or self.camera.in_view(corners).all():
            outline = self.camera.project(corners)
            slack = 2 + 0.1 * self.camera.distorted * np.ptp(outline, axis=0)
            limits = np.array([outline.min(0) - slack, outline.max(0) + slack]).clip(0, (right, bottom))
            left, top, right, bottom = limits.astype(int).ravel().tolist()
        window = self.depth[top:bottom, left:right]
        rows, columns = np.divmod(np.flatnonzero((window > max(low[2], 0)) & (window < high[2])), max(right - left, 1))
        pixels = (rows + top) * self.camera.width + columns + left
        return self.at(pixels)[0], pixels


class Cloud:
    def __init__(self, points: Floats, camera: Camera) -> None:
        self.camera, self._points = camera, points
        self._pixels = camera.pixels_of(points)

    @cached_property
    def depth(self) -> Floats:
        return depth_image(self._pixels, self._points[:, 2], self.camera)

    def at(self, pixels: Indices) -> tuple[Floats, Floats, Indices]:
        asked = np.zeros(self.camera.width * self.camera.height + 1, bool)
        asked[pixels] = True
        chosen = np.flatnonzero(asked[self._pixels])
        points = self._points[chosen].astype(float)
        return points, self.camera.project(points), np.searchsorted(pixels, self._pixels[chosen])

    def around(self, low: Floats, high: Floats) -> tuple[Floats, Indices]:
        chosen = np.flatnonzero(self._points[:, 2] < high[2])
        for axis in range(3):
            values = self._points[:, axis][chosen]
            chosen = chosen[(values > low[axis]) & (values < high[axis])]
        return self._points[chosen].astype(float), self._pixels[chosen]


Measurements = DepthImage | Cloud


def depth_image(pixels: Indices, depths: Floats, camera: Camera) -> Floats:
    """The nearest depth in each pixel, and NaN where there is none. Pixel -1 is ignored."""
    nearest = np.full(camera.width * camera.height + 1, np.inf, np.float32)
    with np.errstate(invalid="ignore"):
        np.minimum.at(nearest, pixels, depths.astype(np.float32))
    nearest[nearest == np.inf] = np.nan
    return nearest[:-1].reshape(camera.height, camera.width)
