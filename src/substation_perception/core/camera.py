"""The calibration of one camera, and projection through it."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from .arrays import Floats, Indices, Mask

DISTORTION_LENGTHS = {"plumb_bob": (4, 5, 8), "rational_polynomial": (4, 5, 8), "equidistant": (4,)}
UNDISTORT_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-6)
_CORNERS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
# OpenCV 4 has the variant that takes a number of steps under a name of its own.
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


@dataclass(frozen=True)
class Camera:
    """Pinhole intrinsics in pixels, where the centre of the top left pixel is (0, 0).

    `distortion` holds the coefficients of `model` in CameraInfo's order; empty means none.
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    model: str = "plumb_bob"

    @property
    def matrix(self) -> Floats:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    @property
    def distorted(self) -> bool:
        return self.model == "equidistant" or any(self.distortion)

    @cached_property
    def fault(self) -> str | None:
        """Why these numbers cannot be a calibration, if so."""
        if not all(map(math.isfinite, (self.fx, self.fy, self.cx, self.cy, *self.distortion))):
            return "it holds values that are not finite"
        if min(self.fx, self.fy) < 1 or min(self.width, self.height) < 1:
            return "its focal length or its size is zero, as from an uncalibrated camera"
        if max(self.fx, self.fy, abs(self.cx), abs(self.cy)) > 1e3 * max(self.width, self.height):
            return "its focal length or principal point is far too large for its size"
        if self.distorted and len(self.distortion) not in DISTORTION_LENGTHS.get(self.model, ()):
            return f"the distortion model {self.model!r} with {len(self.distortion)} coefficients is not supported"
        if self.distorted:  # Only the middle: a fisheye's corners may lie outside its circle.
            pixels = (0.5 + 0.2 * _CORNERS) * (self.width, self.height)
            with np.errstate(all="ignore"):
                if not (np.abs(self.project(self.rays(pixels)) - pixels) < 1).all():
                    return "its distortion cannot be undone"
        return None

    def resized(self, width: int, height: int) -> "Camera":
        """The calibration of this camera's image after scaling."""
        across, down = width / self.width, height / self.height
        centre = ((self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5)
        return Camera(width, height, self.fx * across, self.fy * down, *centre, self.distortion, self.model)

    def rays(self, pixels: Floats) -> Floats:
        """Directions (N×3, z = 1) in the optical frame through N×2 pixel positions (x, y)."""
        rays = np.ones((len(pixels), 3))
        if self.distorted and len(pixels):
            column = np.ascontiguousarray(pixels, np.float64).reshape(-1, 1, 2)
            undistort = cv2.fisheye.undistortPoints if self.model == "equidistant" else _undistort
            lens = (self.matrix, np.array(self.distortion, float))
            rays[:, :2] = undistort(column, *lens, R=np.eye(3), P=np.eye(3), criteria=UNDISTORT_STEPS).reshape(-1, 2)
        else:
            rays[:, 0], rays[:, 1] = (pixels[:, 0] - self.cx) / self.fx, (pixels[:, 1] - self.cy) / self.fy
        return rays

    def project(self, points: Floats) -> Floats:
        """Pixel positions (N×2) of N×3 points that lie in front of the camera."""
        return np.column_stack(self._to_image(points[:, 0] / points[:, 2], points[:, 1] / points[:, 2]))

    def pixels_of(self, points: Floats) -> Indices:
        """The flat index of the pixel that shows each of N×3 points, or -1. Any point is allowed."""
        with np.errstate(all="ignore"):
            x, y, z = np.array(points.T, order="C")  # Columns that lie apart in memory are several times slower.
            x /= z
            y /= z
            seen = (z > 0) & (z < np.inf)
            if self.distorted:  # Far outside the view, the polynomial folds back into it.
                seen &= x * x + y * y <= self._widest_squared
            columns, rows = (np.rint(values, out=values) for values in self._to_image(x, y))
            seen &= (columns >= 0) & (columns < self.width) & (rows >= 0) & (rows < self.height)
            pixels = rows.astype(np.int32) * self.width + columns.astype(np.int32)
            pixels[~seen] = -1
            return pixels.astype(np.intp)

    def in_view(self, points: Floats) -> Mask:
        return self.pixels_of(points) >= 0

    @cached_property
    def _widest_squared(self) -> float:
        corners = (0.5 + 0.5 * _CORNERS) * (self.width, self.height) - 0.5
        return 1.1 * float(np.square(self.rays(corners)[:, :2]).sum(1).max())

    def _to_image(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Written out, because OpenCV's projection also computes Jacobians: too slow for a whole cloud."""
        if self.model == "equidistant":
            radius = np.maximum(np.hypot(x, y), 1e-12)
            angle = np.arctan(radius)
            stretch = angle * np.polyval([*self.distortion[::-1], 1.0], angle * angle) / radius
            x, y = x * stretch, y * stretch
        elif self.distorted:
            k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, 0.0, 0.0, 0.0, 0.0)[:8]
            r2, xy = x * x + y * y, 2 * x * y
            stretch = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            x, y = x * stretch + p1 * xy + p2 * (r2 + 2 * x * x), y * stretch + p2 * xy + p1 * (r2 + 2 * y * y)
        return x * self.fx + self.cx, y * self.fy + self.cy
