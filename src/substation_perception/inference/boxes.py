"""From a network's scored boxes to detections."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from pycocotools import mask as coco

from ..core.arrays import Floats, Indices
from ..core.result import Detection
from .manifest import Manifest

MAX_OVERLAP = 0.5
MAX_CANDIDATES = 1000
MAX_DETECTIONS = 100
MIN_VOTING_SIDE = 24
"""A view that shows a box smaller than this, in its own pixels, has no say against it."""


@dataclass(frozen=True, eq=False)
class View:
    """The best boxes from one run of a network, by their corners in the image."""

    corners: Floats
    scores: Floats
    classes: Indices
    zoom: float
    """The network's pixels in one of the image's."""


def view_of(
    outputs: dict[str, Floats], lowest: float, network: tuple[int, int], image: tuple[int, int], mirrored: bool = False
) -> View:
    """`network` and `image` are each a width and a height."""
    passed = np.flatnonzero(outputs["scores"] >= lowest)
    best = passed[np.argsort(-outputs["scores"].ravel()[passed], kind="stable")[:MAX_CANDIDATES]]
    anchors, classes = np.divmod(best, outputs["scores"].shape[1])
    corners = (outputs["boxes"][anchors].reshape(-1, 2, 2) * np.divide(image, network)).clip(0, image).reshape(-1, 4)
    if mirrored:
        corners[:, ::2] = image[0] - corners[:, 2::-2]
    return View(corners, outputs["scores"][anchors, classes], classes, network[0] / image[0])


def detections(views: Sequence[View], manifest: Manifest, thresholds: Floats) -> list[Detection]:
    """Best first. Each has the mean of the views' scores for it, and of their boxes weighted by those."""
    if not any(len(view.scores) and view.scores[0] >= thresholds.min() for view in views):
        return []
    corners = np.concatenate([view.corners for view in views])
    scores, classes = np.concatenate([v.scores for v in views]), np.concatenate([v.classes for v in views])
    boxes = _sized(corners)
    passed = np.flatnonzero((scores >= thresholds[classes]) & (boxes[:, 2:] >= 1).all(1))
    kept = cv2.dnn.NMSBoxesBatched(boxes[passed], scores[passed], classes[passed].astype(np.int32), 0, MAX_OVERLAP)
    best = passed[np.asarray(kept, int)[:MAX_DETECTIONS]]
    corners, scores, classes = corners[best], scores[best], classes[best]
    if len(views) > 1 and len(best):
        corners, scores = _voted(views, corners, classes)
    return [
        Detection(manifest.classes[classes[index]], float(scores[index]), tuple(corners[index].tolist()))
        for index in np.argsort(-scores, kind="stable")
        if scores[index] >= thresholds[classes[index]]
    ]


def _voted(views: Sequence[View], corners: Floats, classes: Indices) -> tuple[Floats, Floats]:
    """Each candidate counts for the first of the boxes that it overlaps."""
    area, votes = _sized(corners)[:, 2:].prod(1), np.zeros((len(views), len(corners)))
    placed = np.zeros_like(corners)
    for view, vote in zip(views, votes, strict=True):
        alike = (classes[:, None] == view.classes) & (box_overlaps(corners, view.corners) > MAX_OVERLAP)
        claimed = np.flatnonzero(alike.any(0))
        boxes, first = np.unique(alike[:, claimed].argmax(0), return_index=True)
        vote[boxes] = view.scores[claimed[first]]
        placed[boxes] += vote[boxes, None] * view.corners[claimed[first]]
    counted = np.array([area * view.zoom**2 >= MIN_VOTING_SIDE**2 for view in views]) | (votes == votes.max(0))
    return placed / votes.sum(0).clip(1e-30)[:, None], votes.mean(0, where=counted)


def box_overlaps(a: Floats, b: Floats) -> Floats:
    """The IoU of each of N×4 corners with each of M×4."""
    return np.reshape(coco.iou(_sized(a), _sized(b), [False] * len(b)), (len(a), len(b)))


def _sized(corners: Floats) -> Floats:
    """As left, top, width and height."""
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])


def class_thresholds(manifest: Manifest, min_score: float | None = None) -> Floats:
    return np.array([manifest.thresholds[name] if min_score is None else min_score for name in manifest.classes])
