"""Light and a camera's response to it, applied to a well-exposed picture."""

import cv2
import numpy as np
from numpy.random import Generator

from ..core.arrays import Floats, Image

GAMMA = 2.2
LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)
RANGE_EXPOSURES = {
    "low": (0.015, 0.1),
    "indoor": (0.6, 1.2),
    "weak_cloudy": (1.2, 1.7),
    "strong_cloudy": (1.7, 2.5),
    "clear": (2.5, 3.7),
    "extreme": (3.7, 5.5),
}
RANGE_LUX = {
    "low": (10.0, 200.0),
    "indoor": (400.0, 600.0),
    "weak_cloudy": (1e3, 8e3),
    "strong_cloudy": (1e4, 3e4),
    "clear": (5e4, 8e4),
    "extreme": (1e5, 2e5),
}


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def expose(
    rgb: Image, exposure: float | Floats, rng: Generator, full_well: float = 6000.0, read_noise: float = 2.0
) -> Image:
    """Scale the light by `exposure`, which may vary over the picture, and add shot and read noise in electrons."""
    light = cv2.LUT(rgb, LINEAR)
    light *= exposure
    noise = cv2.sqrt(light * (1 / full_well) + (read_noise / full_well) ** 2)
    noise *= rng.standard_normal(light.shape, np.float32)
    light += noise
    return cv2.convertScaleAbs(cv2.pow(light.clip(1e-9, 1, out=light), 1 / GAMMA), alpha=255)


def headlamp(shape: tuple[int, ...], rng: Generator) -> Floats:
    """The H×W×1 fall-off of a lamp beside the camera."""
    height, width = shape[:2]
    spread = rng.uniform(0.15, 0.45) * max(height, width)
    down, across = (
        np.exp(-0.5 * ((np.arange(side) - rng.uniform(0.2, 0.8) * side) / spread) ** 2) for side in (height, width)
    )
    return (np.outer(down, across) + 0.01).astype(np.float32)[..., None]


def hard_shadow(shape: tuple[int, ...], rng: Generator) -> Floats:
    """The H×W×1 light that a few sharp-edged shadows leave."""
    light = np.ones(shape[:2], np.float32)
    for _ in range(rng.integers(1, 4)):
        corners = rng.uniform(-0.4, 1.4, (4, 2)) * (shape[1], shape[0])
        cv2.fillConvexPoly(light, cv2.convexHull(corners.astype(np.int32)), (rng.uniform(0.08, 0.45),))
    return cv2.blur(light, (3, 3))[..., None]


def with_lamps(rgb: Image, rng: Generator) -> Image:
    """A few white, sodium or red lamps, each with its halo."""
    height, width = rgb.shape[:2]
    colour = rng.choice([(1, 1, 1), (1, 0.9, 0.65), (1, 0.62, 0.2), (1, 0.2, 0.12)]).astype(np.float32)
    glow = np.zeros((height, width), np.float32)
    for x, y in rng.random((rng.integers(1, 4), 2)) * (width, height):
        radius = log_uniform(rng, 0.005, 0.035) * max(height, width)
        squares = ((np.arange(width) - x) * rng.uniform(0.5, 1)) ** 2 + ((np.arange(height) - y) ** 2)[:, None]
        glow += 6 * (1 + squares.astype(np.float32) / radius**2) ** -rng.uniform(1.3, 3)
    return cv2.add(rgb, 255 * glow[..., None] * colour, dtype=cv2.CV_8U)


def motion_blur(rgb: Image, length: float, angle: float) -> Image:
    reach = int(length / 2) + 1
    steps = np.linspace(-length / 2, length / 2, 8 * reach)
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    rows, columns = (np.rint(steps * share).astype(int) + reach for share in (np.sin(angle), np.cos(angle)))
    np.add.at(kernel, (rows, columns), 1 / len(steps))
    return cv2.filter2D(rgb, -1, kernel)


def processed(rgb: Image, rng: Generator) -> Image:
    """Sharpened, with its darkest levels cut off, and compressed."""
    amount, black = rng.uniform(0, 1.2), rng.uniform(0, 22)
    sharp = cv2.addWeighted(rgb, 1 + amount, cv2.GaussianBlur(rgb, (5, 5), 1.1), -amount, -black)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))]
    return cv2.imdecode(cv2.imencode(".jpg", sharp[..., ::-1], quality)[1], cv2.IMREAD_COLOR)[..., ::-1].copy()


def monochrome(rgb: Image, rng: Generator) -> Image:
    """A stand-in for near infrared: one channel, with its own mix of the colours."""
    return cv2.transform(rgb, np.tile(rng.dirichlet((3, 2, 1)), (3, 1)))


def light_scene(rgb: Image, light_range: str, place: float, rng: Generator) -> tuple[Image, float]:
    """The picture under light at `place`, from 0 to 1, within one of the six ranges; and that light in lux."""
    exposure, lux = (
        low * (high / low) ** place for low, high in (RANGE_EXPOSURES[light_range], RANGE_LUX[light_range])
    )
    return expose(rgb, exposure, rng), lux
