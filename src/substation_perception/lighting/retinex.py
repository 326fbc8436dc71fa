"""The Retinex half of LP-MSR: lines 8 to 15 of the wire paper's algorithm 4."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..core.arrays import Floats, Image

UNENHANCED_LUX = (400.0, 600.0)
FULL_STRENGTH_LUX = (200.0, 1000.0)
EXTREME_LUX = 100_000.0
HYSTERESIS = 0.1
"""On a stream, enhancement starts only once its strength would exceed this, and stops when it reaches zero."""
OFFSET = 128
MIN_RESTORATION = 1.0
"""The colour restoration turns negative in pure colours, which would invert them."""
BLUR_PIXELS = 1.8
"""Each blur runs on the smallest pyramid level where its σ is at least this."""
LEVELS = np.arange(1, 257, dtype=np.float32)
FIXED_ONE = 4096
"""Logarithms of the whole image are 16-bit fixed-point numbers, which halves the memory that they cross."""
LOG_LEVELS = np.rint(FIXED_ONE * np.log(LEVELS)).astype(np.int16)


@dataclass(frozen=True)
class Retinex:
    sigmas: tuple[float, ...]
    alpha: float
    gain: float

    @classmethod
    def for_lux(cls, lux: float) -> "Retinex":
        """Low light gets more gain and smaller scales; the parameters are linear in lux from there."""
        bright = float(np.interp(lux, (FULL_STRENGTH_LUX[0], EXTREME_LUX), (0, 1)))
        sigmas = tuple(sigma * (1 + 0.5 * bright) for sigma in (15.0, 60.0, 180.0))
        return cls(sigmas, alpha=150.0 - 40.0 * bright, gain=26.0 - 3.0 * bright)


def enhancement_strength(lux: float, was_enhanced: bool | None = None) -> float:
    """0 in indoor light, rising to 1 across the gaps on both sides. `was_enhanced` is a stream's last state."""
    knees = (FULL_STRENGTH_LUX[0], *UNENHANCED_LUX, FULL_STRENGTH_LUX[1])
    strength = float(np.interp(lux, knees, (1, 0, 0, 1)))
    return 0.0 if was_enhanced is False and strength < HYSTERESIS else strength


def halved(image: Image) -> Image:
    height, width = image.shape[:2]
    return cv2.resize(image, ((width + 1) // 2, (height + 1) // 2), interpolation=cv2.INTER_AREA)


def log_surround(thumbnail: Image, sigmas: tuple[float, ...], stride: int) -> Floats:
    """The mean of log(blur + 1) over the scales, from and at the size of an image shrunk by `stride`."""
    level: Floats = thumbnail.astype(np.float32) + 1
    logs = []
    for sigma in sorted(sigmas):
        while sigma / (2 * stride) >= BLUR_PIXELS:
            level, stride = halved(level), 2 * stride
        logs.append(cv2.log(cv2.GaussianBlur(level, (0, 0), sigma / stride, borderType=cv2.BORDER_REFLECT)))
    total = logs.pop()
    for finer in reversed(logs):
        total = finer + cv2.resize(total, finer.shape[1::-1])
    return total / len(sigmas)


def msrcr(rgb: Image, thumbnail: Image, retinex: Retinex, strength: float = 1.0) -> Image:
    """Multi-scale Retinex with colour restoration, mixed with the input by `strength`.

    Levels count from 1, so that black has a logarithm. `thumbnail` is `rgb` at a quarter of the size.
    """
    surround = (FIXED_ONE * log_surround(thumbnail, retinex.sigmas, 4)).astype(np.int16)
    logs = cv2.LUT(rgb, LOG_LEVELS)
    reflectance = cv2.subtract(logs, cv2.resize(surround, rgb.shape[1::-1]))
    # The restoration is log(α × level) − log(the sum of the levels + 1).
    brightness = cv2.extractChannel(cv2.transform(rgb, np.full((3, 3), 1 / 3, np.float32)), 0)
    shared = cv2.LUT(brightness, (FIXED_ONE * np.log((3 * LEVELS + 1) / retinex.alpha)).astype(np.int16))
    restoration = cv2.subtract(logs, cv2.merge([shared] * 3), dst=logs)
    cv2.max(restoration, (FIXED_ONE * MIN_RESTORATION,) * 4, dst=restoration)
    centred = cv2.multiply(reflectance, restoration, scale=retinex.gain / FIXED_ONE**2, dtype=cv2.CV_8S)
    enhanced = centred.view(np.uint8) ^ np.uint8(OFFSET)
    return enhanced if strength == 1 else cv2.addWeighted(enhanced, strength, rgb, 1 - strength, 0.0)
