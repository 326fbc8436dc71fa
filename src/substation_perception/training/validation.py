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
from .thresholds import Thresholds


@dataclass
class Validation:
    figures: dict[str, float] = field(default_factory=dict)
    thresholds: dict[str, float] = field(default_factory=dict)

    @property
    def fitness(self) -> float:
        return float(np.mean(list(self.figures.values()) or [0.0]))


def validate(model: Path, splits: dict[str, Split], threads: int = 0) -> Validation:
    """mAP50 and wire IoU for each split that labels them, and each class's threshold."""
    manifest = read_manifest(model)
    network = (WireSegmenter if manifest.task == "wires" else HazardDetector)(model, threads)
    validation, thresholds = Validation(), Thresholds()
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
        thresholds.add_split(truth, found, classes, scores)
    validation.thresholds = thresholds.fitted()
    return validation


def _predict(network: WireSegmenter | HazardDetector, rgb: Image) -> tuple[list[Detection], Mask | None]:
    if isinstance(network, HazardDetector):
        return list(network.detect(rgb, LOWEST_SCORE)), None
    lux = estimate_lux(rgb)
    strength = enhancement_strength(lux) if network.manifest.architecture.lp_msr else 0.0
    segmentation = network.segment(rgb, lux, strength, LOWEST_SCORE)
    return [Detection(hit.label, hit.score, hit.box) for hit in segmentation.damage], segmentation.wire
