"""Training batches. Each depends only on the seed and its step, so a resumed run sees the same data."""

from dataclasses import dataclass, replace
from fnmatch import fnmatch
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ..core.arrays import Floats, Image
from ..datasets.example import Example, Split, read_mask
from ..inference.inputs import hazard_inputs, wire_inputs
from ..io.images import read_image
from ..lighting.lux import estimate_lux
from ..lighting.retinex import enhancement_strength
from ..simulation.light import log_uniform
from . import augment
from .augment import Sample
from .distillation import Lessons
from .recipe import Recipe

CACHE_BYTES = 2 << 30
SHARE_WITH_A_LIGHT_METER = 0.1
"""A meter may report any lux for a well-exposed image, so some images are enhanced whatever their brightness."""


@dataclass
class Batch:
    inputs: dict[str, Tensor]
    boxes: Tensor
    """N×M×4, padded with zeros."""
    labels: Tensor
    """N×M, padded with -1."""
    labelled_classes: Tensor
    intensity: Tensor
    """N×H×W uint8, before any normalisation."""
    masks: Tensor | None
    """N×3×H×W uint8."""
    labelled_masks: Tensor
    taught: Tensor | None = None
    """What `Lessons.wanted` gives."""

    def to(self, device: torch.device) -> "Batch":
        moved: dict[str, Any] = {name: x.to(device) for name, x in vars(self).items() if isinstance(x, Tensor)}
        return replace(self, inputs={name: x.to(device) for name, x in self.inputs.items()}, **moved)


class Batches(torch.utils.data.Dataset[Batch]):
    def __init__(self, recipe: Recipe, splits: list[Split], classes: tuple[str, ...], lessons: Lessons | None) -> None:
        self.recipe, self.splits, self.classes, self._lessons = recipe, splits, classes, lessons
        shares = np.array([source.share for source in recipe.sources])
        self._shares = shares / shares.sum()
        self._cache: dict[Example, Sample] = {}
        self._cached_bytes = 0
        self._boxed = [(source, each) for source, split in enumerate(splits) for each in split.examples if each.labels]

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.recipe.seed, step])
        # Evenly spaced draws give every batch each source's share.
        draws = (np.arange(self.recipe.batch) + rng.random()) / self.recipe.batch
        samples = [self._sample(int(source), rng) for source in np.searchsorted(self._shares.cumsum()[:-1], draws)]
        images = [augment.relight(sample.image, self.recipe.augmentation, rng) for sample in samples]
        inputs = [self._inputs(image, rng) for image in images]
        most = max(1, *(len(sample.boxes) for sample in samples))
        boxes, labels = np.zeros((len(samples), most, 4), np.float32), np.full((len(samples), most), -1)
        for row, sample in enumerate(samples):
            boxes[row, : len(sample.boxes)], labels[row, : len(sample.boxes)] = sample.boxes, sample.labels
        masks = [sample.masks for sample in samples if sample.masks is not None]
        patches = [sample.patches for sample in samples if sample.patches is not None]
        return Batch(
            {name: torch.from_numpy(np.concatenate([each[name] for each in inputs])) for name in inputs[0]},
            torch.from_numpy(boxes),
            torch.from_numpy(labels),
            torch.from_numpy(np.stack([sample.labelled_classes for sample in samples])),
            torch.from_numpy(np.stack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images])),
            torch.from_numpy(np.stack(masks)).permute(0, 3, 1, 2) if masks else None,
            torch.from_numpy(np.stack([sample.labelled_masks for sample in samples])),
            self._lessons.wanted(np.stack(patches)) if self._lessons else None,
        )

    def _inputs(self, image: Image, rng: Generator) -> dict[str, Floats]:
        if self.recipe.task == "hazards":
            return hazard_inputs(image, self.recipe.architecture)
        lux = log_uniform(rng, 100, 2e5) if rng.random() < SHARE_WITH_A_LIGHT_METER else estimate_lux(image)
        return wire_inputs(image, lux, enhancement_strength(lux) if self.recipe.architecture.lp_msr else 0.0)

    def _sample(self, source: int, rng: Generator) -> Sample:
        side, shares = self.recipe.crop, self.recipe.augmentation
        if rng.random() < shares.mosaic:
            left, top = (int(cut) for cut in rng.uniform(0.35, 0.65, 2) * side)
            sizes = [(width, height) for height in (top, side - top) for width in (left, side - left)]
            return augment.mosaic([self._view(source, size, 0.65, rng) for size in sizes])
        sample = self._view(source, (side, side), 1.0, rng)
        if rng.random() < shares.mixup:
            return augment.mixup(sample, self._view(source, (side, side), 1.0, rng))
        if self.recipe.task == "hazards" and rng.random() < shares.paste and self._boxed:
            return augment.paste(sample, self._load(*self._boxed[rng.integers(len(self._boxed))]), rng)
        return sample

    def _view(self, source: int, size: tuple[int, int], zoom: float, rng: Generator) -> Sample:
        settings, examples = self.recipe.sources[source], self.splits[source].examples
        sample = self._load(source, examples[rng.integers(len(examples))])
        if self.recipe.task == "hazards":  # Its model enlarges small images; the wire model does not.
            zoom *= self.recipe.size / max(sample.image.shape)
        return augment.crop(sample, size, zoom * log_uniform(rng, *settings.scale), settings.turn, rng)

    def _load(self, source: int, example: Example) -> Sample:
        if example in self._cache:
            return self._cache[example]
        settings, image = self.recipe.sources[source], read_image(example.image)
        known = [index for index, label in enumerate(example.labels) if label in self.classes]
        masks = None
        if self.recipe.task == "wires":
            blank = np.zeros(image.shape[:2], bool)
            layers = [read_mask(path, image.shape) if path is not None else blank for path in example.masks]
            masks = cv2.merge([layer.view(np.uint8) * 255 for layer in layers])
        shrink = self.recipe.size / max(image.shape)
        if shrink < 1:
            size = (max(1, round(image.shape[1] * shrink)), max(1, round(image.shape[0] * shrink)))
            image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            masks = None if masks is None else cv2.resize(masks, size, interpolation=cv2.INTER_AREA)
        boxes = example.boxes[known] * (image.shape[1::-1] * 2)
        labelled_masks = np.array([path is not None for path in example.masks])
        if settings.bare and masks is not None and not labelled_masks[0]:
            # The boxes stand in for the wire as the place where "not insulated" is known.
            for left, top, right, bottom in boxes.astype(int):
                masks[top:bottom, left:right, 0] = 255
        labelled_masks[1] |= settings.bare
        labelled_classes = [
            name in self.splits[source].classes
            and not any(fnmatch(example.image.name, pattern) for pattern in settings.unlabelled.get(name, ()))
            for name in self.classes
        ]
        labels = np.array([self.classes.index(example.labels[index]) for index in known], int)
        patches = self._lessons.patches(example, image.shape) if self._lessons else None
        sample = Sample(image, boxes, labels, np.array(labelled_classes), masks, labelled_masks, patches)
        if self._cached_bytes < CACHE_BYTES:
            self._cache[example] = sample
            self._cached_bytes += sum(layer.nbytes for layer in (image, masks, patches) if layer is not None)
        return sample
