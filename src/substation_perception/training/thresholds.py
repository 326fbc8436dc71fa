"""Each class's threshold, from a model's detections on validation data."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats
from ..evaluation.overlap import ClassScore, PerImage

LIMITS, RESOLUTION = (0.2, 0.7), 0.001
SHARE_FLAGGED = 0.9
MIN_BOXES = 15
"""A class with fewer in a split keeps the threshold that it had."""
CLEAN_SHARE_FLAGGED, MIN_CLEAN_IMAGES = 0.01, 30
"""For each class."""
WORTH_AN_OUTLIER = 0.2
"""One more clean image may be flagged, if to spare it would miss this share of the class's images."""


class Thresholds:
    """That of a class's best F1, or a lower one if that flags too few of its images; the lowest of all splits holds.

    It is then raised until the class flags few enough of any split's images that have no box at all.
    """

    def __init__(self) -> None:
        self._wanted: dict[str, float] = {}
        self._showing: dict[str, Floats] = {}
        self._floors: dict[str, Floats] = {}
        """Above the clean images but for one outlier, and above that too."""

    def add_split(
        self, truth: PerImage, found: PerImage, classes: Sequence[str], scores: dict[str, ClassScore]
    ) -> None:
        clean = np.array([not boxes for boxes in truth])
        for label in classes:
            tops = np.array([max((hit.score for hit in hits if hit.label == label), default=0.0) for hits in found])
            if label in scores and scores[label].truths >= MIN_BOXES:
                showing = tops[[any(box.label == label for box in boxes) for boxes in truth]]
                wanted = min(scores[label].best_threshold(), float(np.quantile(showing, 1 - SHARE_FLAGGED)))
                if wanted <= self._wanted.get(label, 1.0):
                    self._wanted[label], self._showing[label] = wanted, showing
            if clean.sum() >= MIN_CLEAN_IMAGES:
                first = int(CLEAN_SHARE_FLAGGED * (clean.sum() - 1))
                floors = np.sort(tops[clean])[[-first - 2, -first - 1]] + RESOLUTION
                self._floors[label] = np.maximum(floors, self._floors.get(label, 0.0))

    def fitted(self) -> dict[str, float]:
        fitted = {}
        for label, wanted in self._wanted.items():
            lenient, strict = np.maximum(wanted, self._floors.get(label, np.zeros(2)))
            missed = np.mean((self._showing[label] >= lenient) & (self._showing[label] < strict))
            fitted[label] = round(float(np.clip(lenient if missed > WORTH_AN_OUTLIER else strict, *LIMITS)), 3)
        return fitted
