"""Whether an image shows anything at all."""

import cv2
import numpy as np

from ..core.arrays import Image
from .lux import sample

BLACK, WHITE = 8, 250
MIN_CONTRAST = 4.0
"""Grey levels between the darkest and the brightest patch."""
PATCH = 8


def blindness(rgb: Image) -> str | None:
    """Why nothing can be seen in the image, if so. One small flame or one thin wire is enough to see."""
    coarse = cv2.blur(sample(rgb), (5, 5))[2::5, 2::5].reshape(-1, 3)
    if len(coarse) and np.ptp(coarse, axis=0).max() > 5 * MIN_CONTRAST:
        return None
    # Averaged patches leave out the sensor's noise, which is all that a covered lens shows.
    height, width = rgb.shape[:2]
    patches = cv2.resize(rgb, (max(1, width // PATCH), max(1, height // PATCH)), interpolation=cv2.INTER_AREA)
    patches = patches.reshape(-1, 3)
    noise = float(np.abs(np.diff(sample(rgb).astype(np.int16), axis=1)).mean()) if width > 1 else 0.0
    if np.ptp(patches, axis=0).max() > MIN_CONTRAST + 1.3 * noise:
        return None
    if patches.mean() < BLACK:
        return "The image is black: the lens may be covered, or there is no light."
    if patches.mean() > WHITE:
        return "The image is saturated."
    return "The image is blank: the lens may be covered."
