"""From a network's scored boxes to detections."""

import cv2
import numpy as np

from ..core.arrays import Floats
from ..core.result import Detection
from .manifest import Manifest

MAX_OVERLAP = 0.5
MAX_CANDIDATES = 1000
MAX_DETECTIONS = 100


def detections(
    outputs: dict[str, Floats],
    manifest: Manifest,
    thresholds: Floats,
    network: tuple[int, int],
    image: tuple[int, int],
) -> list[Detection]:
    """Best first, in pixels of the image. `network` and `image` are each a width and a height."""
    anchors, classes = np.divmod(np.flatnonzero(outputs["scores"] >= float(thresholds.min())), len(thresholds))
    passed = outputs["scores"][anchors, classes] >= thresholds[classes]
    anchors, classes = anchors[passed], classes[passed]
    if not len(anchors):
        return []
    scores = outputs["scores"][anchors, classes]
    best = np.argsort(-scores, kind="stable")[:MAX_CANDIDATES]
    classes, scores = classes[best], scores[best]
    corners = (outputs["boxes"][anchors[best]].reshape(-1, 2, 2) * np.divide(image, network)).clip(0, image)
    sizes = corners[:, 1] - corners[:, 0]
    kept = cv2.dnn.NMSBoxesBatched(np.hstack([corners[:, 0], sizes]), scores, classes.astype(np.int32), 0, MAX_OVERLAP)
    return [
        Detection(manifest.classes[classes[index]], float(scores[index]), tuple(corners[index].ravel().tolist()))
        for index in kept
        if sizes[index].min() >= 1
    ][:MAX_DETECTIONS]


def class_thresholds(manifest: Manifest, min_score: float | None = None) -> Floats:
    return np.array([manifest.thresholds[name] if min_score is None else min_score for name in manifest.classes])
