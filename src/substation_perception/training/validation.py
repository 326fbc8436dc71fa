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

THRESHOLD_LIMITS = (0.2, 0.7)
SHARE_FLAGGED = 0.9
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
    """mAP50 and wire IoU for each split that labels them, and each class's threshold.

    That is the threshold of its best F1, or a lower one if that flags too few of its images; the lowest of all
    splits holds. It is then raised until the class flags few enough of any split's images that have no box at all.
    """
    manifest = read_manifest(model)
    network = (WireSegmenter if manifest.task == "wires" else HazardDetector)(model, threads)
    validation, floors = Validation(), dict[str, float]()
    for name, split in splits.items():
        classes = [label for label in split.classes if label in manifest.classes]
        truth, found, overlaps = [], [], []
        for example in split.examples:
            rgb = read_image(example.image)
            hits, wire = _predict(network, rgb)
            truth.append([box for box in example.detections(rgb.shape) if box.label in classes])
            found.append(hits)
            if wire is not None and example.masks[0] is not None:
                overlaps.append(mask_overlap(wire, read_mask(example.masks[0], rgb.shape)))
        if overlaps:
            validation.figures[f"{name}: wire IoU"] = float(np.mean(overlaps))
        scores = class_scores(truth, found, classes)
        if scores:
            validation.figures[f"{name}: mAP50"] = float(np.mean([score.ap50 for score in scores.values()]))
        clean = np.array([not boxes for boxes in truth])
        for label in classes:
            tops = np.array([max((hit.score for hit in hits if hit.label == label), default=0.0) for hits in found])
            if label in scores and scores[label].truths >= MIN_BOXES:
                showing = tops[[any(box.label == label for box in boxes) for boxes in truth]]
                wanted = min(scores[label].best_threshold(), float(np.quantile(showing, 1 - SHARE_FLAGGED)))
                validation.thresholds[label] = min(wanted, validation.thresholds.get(label, 1.0))
            if clean.sum() >= MIN_CLEAN_IMAGES:
                floors[label] = max(floors.get(label, 0.0), float(np.quantile(tops[clean], 1 - CLEAN_SHARE_FLAGGED)))
    for label, threshold in validation.thresholds.items():
        validation.thresholds[label] = round(
            float(np.clip(max(threshold, floors.get(label, 0.0)), *THRESHOLD_LIMITS)), 3
        )
    return validation


def _predict(network: WireSegmenter | HazardDetector, rgb: Image) -> tuple[list[Detection], Mask | None]:
    if isinstance(network, HazardDetector):
        return list(network.detect(rgb, LOWEST_SCORE)), None
    lux = estimate_lux(rgb)
    strength = enhancement_strength(lux) if network.manifest.architecture.lp_msr else 0.0
    segmentation = network.segment(rgb, lux, strength, LOWEST_SCORE)
    return [Detection(hit.label, hit.score, hit.box) for hit in segmentation.damage], segmentation.wire
