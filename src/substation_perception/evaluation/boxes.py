"""Average precision, by pycocotools."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ..core.arrays import Floats
from ..core.result import Detection

PerImage = Sequence[Sequence[Detection]]


@dataclass(frozen=True, eq=False)
class ClassScore:
    ap50: float
    ap50_95: float
    recall: Floats
    precision: Floats
    """At IoU 0.5, for each value of `recall`."""
    score: Floats
    """The threshold that reaches each value of `recall`."""

    def best_threshold(self, beta: float = 1.0) -> float:
        """The threshold with the best F-score; `beta` above 1 favours recall."""
        balance = self.precision * self.recall / (beta**2 * self.precision + self.recall + 1e-9)
        return float(self.score[balance.argmax()])


def class_scores(truth: PerImage, found: PerImage, classes: Sequence[str]) -> dict[str, ClassScore]:
    """The scores of each of `classes` that occurs in `truth`."""
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_coco(truth, classes), _coco(found, classes), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = [[0, np.inf]], [100]
        evaluation.evaluate()
        evaluation.accumulate()
    precision, score = (evaluation.eval[key][..., 0, 0] for key in ("precision", "scores"))
    return {
        name: ClassScore(
            float(precision[0, :, index].mean()),
            float(precision[:, :, index].mean()),
            evaluation.params.recThrs,
            precision[0, :, index],
            score[0, :, index],
        )
        for index, name in enumerate(classes)
        if precision[0, 0, index] >= 0
    }


def _coco(images: PerImage, classes: Sequence[str]) -> COCO:
    hits = [(image, hit) for image, hits in enumerate(images) for hit in hits if hit.label in classes]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(len(images))],
        "categories": [{"id": index} for index in range(len(classes))],
        "annotations": [
            {
                "id": number,
                "image_id": image,
                "category_id": classes.index(hit.label),
                "bbox": [hit.box[0], hit.box[1], hit.box[2] - hit.box[0], hit.box[3] - hit.box[1]],
                "area": (hit.box[2] - hit.box[0]) * (hit.box[3] - hit.box[1]),
                "score": hit.score,
                "iscrowd": 0,
            }
            for number, (image, hit) in enumerate(hits, 1)
        ],
    }
    coco.createIndex()
    return coco
