"""One view of a frame's 3D measurements, whether they came as a depth image or as a cloud."""

from functools import cached_property

import numpy as np

from .arrays import Floats, Indices
from .camera import Camera
from .frame import Frame
from .geometry import pixel_positions
from .refusal import Refusal, RefusalCode

NEAREST = 0.01
PLAUSIBLE_METRES = (0.02, 150.0)
"""Limits of a frame's median depth."""
SAMPLES = 2000
_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)])


class DepthImage:
    def __init__(self, depth: Floats, camera: Camera) -> None:
        self.depth, self.camera = depth, camera

    def at(self, pixels: Indices) -> tuple[Floats, Floats, Indices]:
        """The points measured in `pixels`: in 3D, in the image, and each one's index into `pixels`."""
        depths = self.depth.ravel()[pixels]
        owners = np.flatnonzero((depths > 0) & (depths < np.inf))
        positions = pixel_positions(pixels[owners], self.camera.width)
        points = self.camera.rays(positions)
        np.multiply(points.T, depths[owners], out=points.T, order="C")
        return points, positions, owners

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


def measurements_of(frame: Frame) -> tuple[Measurements | None, Refusal | None]:
    """The frame's measurements, or else why it has none that can be used."""
    refusal = frame.no_3d or _missing(frame)
    if refusal is None and frame.camera is not None:
        if frame.depth is not None:
            return DepthImage(frame.depth, frame.camera), None
        if frame.points is not None:
            return Cloud(frame.points, frame.camera), None
    return None, refusal


def _missing(frame: Frame) -> Refusal | None:
    """What keeps this frame from giving any 3D result."""
    depths = frame.depth if frame.depth is not None else None if frame.points is None else frame.points[:, 2]
    if depths is None:
        return Refusal(RefusalCode.NO_DEPTH, "There is no depth image or point cloud for this image.")
    if frame.camera is None:
        return Refusal(RefusalCode.NO_CALIBRATION, "There is no calibration of the colour camera.")
    if frame.camera.fault:
        return Refusal(RefusalCode.NO_CALIBRATION, f"The camera's calibration is unusable: {frame.camera.fault}.")
    height, width = frame.rgb.shape[:2]
    if (frame.camera.width, frame.camera.height) != (width, height):
        sizes = f"{frame.camera.width}×{frame.camera.height}, but the image is {width}×{height}"
        return Refusal(RefusalCode.NO_CALIBRATION, f"The calibration is for {sizes}.")
    if frame.fixed_frame not in ("", frame.frame_id) and frame.camera_to_fixed is None:
        return Refusal(RefusalCode.NO_TRANSFORM, f"There is no transform from {frame.frame_id} to {frame.fixed_frame}.")
    some = depths[(slice(None, None, int((depths.size / SAMPLES) ** (1 / depths.ndim)) | 1),) * depths.ndim]
    some = np.sort(some[(some > 0) & (some < np.inf)])
    if len(some) and not PLAUSIBLE_METRES[0] < (typical := float(some[len(some) // 2])) < PLAUSIBLE_METRES[1]:
        unit = "in millimetres" if typical > 1 else "in metres but was read as millimetres"
        return Refusal(
            RefusalCode.NO_DEPTH,
            f"The median depth is {typical:.4g} m, so it is probably {unit}: set the camera profile's scale.",
        )
    return None


def depth_image(pixels: Indices, depths: Floats, camera: Camera) -> Floats:
    """The nearest depth in each pixel, and NaN where there is none. Pixel -1 is ignored."""
    nearest = np.full(camera.width * camera.height + 1, np.inf, np.float32)
    with np.errstate(invalid="ignore"):
        np.minimum.at(nearest, pixels, depths.astype(np.float32))
    nearest[nearest == np.inf] = np.nan
    return nearest[:-1].reshape(camera.height, camera.width)
