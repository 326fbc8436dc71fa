"""The calibration of one camera, and projection through it."""

from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import Floats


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

    def rays(self, pixels: Floats) -> Floats:
        """Directions (N×3, z = 1) in the optical frame through N×2 pixel positions (x, y)."""
        rays = np.ones((len(pixels), 3))
        if self.distorted and len(pixels):
            undistort = cv2.fisheye.undistortPoints if self.model == "equidistant" else cv2.undistortPoints
            column = np.ascontiguousarray(pixels, np.float64).reshape(-1, 1, 2)
            rays[:, :2] = undistort(column, self.matrix, np.array(self.distortion)).reshape(-1, 2)
        else:
            rays[:, :2] = (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        return rays

    def project(self, points: Floats) -> Floats:
        """Pixel positions (N×2) of N×3 points that lie in front of the camera."""
        if self.distorted and len(points):
            project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
            column = np.ascontiguousarray(points, np.float64).reshape(-1, 1, 3)
            return project(column, np.zeros(3), np.zeros(3), self.matrix, np.array(self.distortion))[0].reshape(-1, 2)
        return points[:, :2] / points[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)
