"""Scores of boxes and masks. Matching and average precision are pycocotools'."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ..core.arrays import Floats, Mask
from ..core.result import Detection

LOWEST_SCORE = 0.02
"""Detections down to this score count towards average precision."""
PerImage = Sequence[Sequence[Detection]]


@dataclass(frozen=True, eq=False)
class Masked(Detection):
    rle: dict[str, Any]


@dataclass(frozen=True, eq=False)
class ClassScore:
    ap50: float
    ap50_95: float
    recall: Floats
    precision: Floats
    """At IoU 0.5, for each value of `recall`."""
    score: Floats
    """The threshold that reaches each value of `recall`."""
    matches: Floats
    """N×2: each detection's score, and 1 if it matches truth at IoU 0.5."""
    truths: int

    def best_threshold(self) -> float:
        """The threshold with the best F1."""
        return float(self.score[(self.precision * self.recall / (self.precision + self.recall + 1e-9)).argmax()])

    def counts(self, threshold: float) -> tuple[int, int]:
        """The right detections at `threshold`, and all of them."""
        kept = self.matches[self.matches[:, 0] >= threshold]
        return int(kept[:, 1].sum()), len(kept)


def mask_overlap(a: Mask, b: Mask) -> float:
    """IoU; two empty masks agree fully."""
    union = np.count_nonzero(a | b)
    return float(np.count_nonzero(a & b) / union) if union else 1.0


def class_scores(
    truth: PerImage, found: PerImage, classes: Sequence[str], masks: bool = False
) -> dict[str, ClassScore]:
    """The scores of each of `classes` that occurs in `truth`. With `masks`, every detection must be `Masked`."""
    if not any(hit.label in classes for hits in truth for hit in hits):
        return {}
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_coco(truth, classes, masks), _coco(found, classes, masks), "segm" if masks else "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = [[0, np.inf]], [100]
        evaluation.evaluate()
        evaluation.accumulate()
    precision, score = (evaluation.eval[key][..., 0, 0] for key in ("precision", "scores"))
    scores = {}
    for index, name in enumerate(classes):
        images = [image for image in evaluation.evalImgs if image and image["category_id"] == index]
        matches = [pair for image in images for pair in zip(image["dtScores"], image["dtMatches"][0] > 0, strict=True)]
        if truths := sum(len(image["gtIds"]) for image in images):
            at_half = precision[0, :, index]
            curve = (evaluation.params.recThrs, at_half, score[0, :, index])
            averages = (float(at_half.mean()), float(precision[:, :, index].mean()))
            scores[name] = ClassScore(*averages, *curve, np.array(matches, float).reshape(-1, 2), truths)
    return scores


def _coco(images: PerImage, classes: Sequence[str], masks: bool) -> COCO:
    hits = [(image, hit) for image, hits in enumerate(images) for hit in hits if hit.label in classes]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image, "width": 0, "height": 0} for image in range(len(images))],
        "categories": [{"id": index} for index in range(len(classes))],
        "annotations": [
            {
                "id": number,
                "image_id": image,
                "category_id": classes.index(hit.label),
                "bbox": [hit.box[0], hit.box[1], hit.box[2] - hit.box[0], hit.box[3] - hit.box[1]],
                "segmentation": hit.rle if masks and isinstance(hit, Masked) else None,
                "area": 1,
                "score": hit.score,
                "iscrowd": 0,
            }
            for number, (image, hit) in enumerate(hits, 1)
        ],
    }
    coco.createIndex()
    return coco
