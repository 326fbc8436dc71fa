"""Scores an exported model on validation data, through the code that runs it in use."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core.arrays import Image, Mask
from ..core.result import Detection
from ..datasets.example import Split, read_mask
from ..evaluation.overlap import LOWEST_SCORE, class_scores, mask_overlap
from ..hazards.detector import HazardDetector
from ..inference.manifest import read_manifest
from ..io.images import read_image
from ..lighting.lux import estimate_lux
from ..lighting.retinex import enhancement_strength
from ..wires.segmenter import WireSegmenter

THRESHOLD_LIMITS = (0.15, 0.7)
MIN_BOXES = 15
"""A class with fewer in a split keeps the threshold that it had."""
CLEAN_SHARE_FLAGGED, MIN_CLEAN_IMAGES = 0.01, 30
"""For each class."""


@dataclass
class Validation:
    figures: dict[str, float] = field(default_factory=dict)
    thresholds: dict[str, float] = field(default_factory=dict)

    @property
    def fitness(self) -> float:
        return float(np.mean(list(self.figures.values()) or [0.0]))


def validate(model: Path, splits: dict[str, Split], threads: int = 0) -> Validation:
    """mAP50 and wire IoU for each split that labels them, and each class's threshold by its best F1.

    Where several splits label a class, the lowest of their thresholds holds, so that none loses its recall.
    It is then raised until the class flags few enough of any split's images that have no box at all.
    """
    manifest = read_manifest(model)
    network = (WireSegmenter if manifest.task == "wires" else HazardDetector)(model, threads)
    validation, floors = Validation(), dict[str, float]()
    for name, split in splits.items():
        truth, found, overlaps = [], [], []
        for example in split.examples:
            rgb = read_image(example.image)
            hits, wire = _predict(network, rgb)
            boxes = example.boxes * (rgb.shape[1::-1] * 2)
            truth.append([Detection(label, 1.0, tuple(box)) for label, box in zip(example.labels, boxes, strict=True)])
            found.append(hits)
            if wire is not None and example.masks[0] is not None:
                overlaps.append(mask_overlap(wire, read_mask(example.masks[0], rgb.shape)))
        if overlaps:
            validation.figures[f"{name}: wire IoU"] = float(np.mean(overlaps))
        classes = [label for label in split.classes if label in manifest.classes]
        scores = class_scores(truth, found, classes) if classes else {}
        if scores:
            validation.figures[f"{name}: mAP50"] = float(np.mean([score.ap50 for score in scores.values()]))
        for label, score in scores.items():
            if score.truths < MIN_BOXES:
                continue
            threshold = round(float(np.clip(score.best_threshold(), *THRESHOLD_LIMITS)), 3)
            validation.thresholds[label] = min(threshold, validation.thresholds.get(label, 1.0))
        clean = [
            hits for boxes, hits in zip(truth, found, strict=True) if not any(box.label in classes for box in boxes)
        ]
        for label in classes if len(clean) >= MIN_CLEAN_IMAGES else ():
            tops = [max((hit.score for hit in hits if hit.label == label), default=0.0) for hits in clean]
            floors[label] = max(floors.get(label, 0.0), float(np.quantile(tops, 1 - CLEAN_SHARE_FLAGGED)))
    for label, threshold in validation.thresholds.items():
        validation.thresholds[label] = round(max(threshold, min(floors.get(label, 0.0), THRESHOLD_LIMITS[1])), 3)
    return validation


def _predict(network: WireSegmenter | HazardDetector, rgb: Image) -> tuple[list[Detection], Mask | None]:
    if isinstance(network, HazardDetector):
        return list(network.detect(rgb, LOWEST_SCORE)), None
    lux = estimate_lux(rgb)
    strength = enhancement_strength(lux) if network.manifest.architecture.lp_msr else 0.0
    segmentation = network.segment(rgb, lux, strength, LOWEST_SCORE)
    return [Detection(hit.label, hit.score, hit.box) for hit in segmentation.damage], segmentation.wire
