"""A run's best model: scoring a candidate, and putting it in the place of the last."""

import shutil
from pathlib import Path

import torch

from ..datasets.example import Split
from ..inference.manifest import CARD, Manifest, read_manifest
from ..networks.catalog import Network, load_network
from .batches import Batches
from .card import model_card
from .export import write_model
from .recipe import Recipe
from .validation import Validation, validate

FOLDERS = ("model", "candidate", "replaced")
CALIBRATION_BATCHES = 8
MAX_INT8_LOSS = 0.01


class Keeper:
    def __init__(self, recipe: Recipe, splits: dict[str, Split], out: Path) -> None:
        self._recipe, self._splits = recipe, splits
        self.best, self._candidate, self._replaced = (out / name for name in FOLDERS)

    def try_out(self, network: Network, manifest: Manifest, calibration: Batches | None = None) -> Validation:
        batches = [calibration[index].inputs for index in range(CALIBRATION_BATCHES)] if calibration else []
        inputs = [
            {name: value[row : row + 1].numpy() for name, value in batch.items()}
            for batch in batches
            for row in range(self._recipe.batch)
        ]
        write_model(network, manifest, self._candidate, inputs)
        return validate(self._candidate, self._splits, torch.get_num_threads())

    def keep(self, validation: Validation, step: int) -> None:
        """The candidate becomes the best model, with its thresholds and its card."""
        manifest = read_manifest(self._candidate)
        manifest = manifest.changed(thresholds=manifest.thresholds | validation.thresholds)
        manifest.write(self._candidate)
        (self._candidate / CARD).write_text(model_card(manifest, self._recipe, validation, step), encoding="utf-8")
        shutil.rmtree(self._replaced, ignore_errors=True)
        if self.best.exists():
            self.best.rename(self._replaced)
        self._candidate.rename(self.best)

    def tidy(self) -> None:
        for folder in (self._candidate, self._replaced):
            shutil.rmtree(folder, ignore_errors=True)

    def quantize(self, calibration: Batches, step: int) -> None:
        network, manifest = load_network(self.best)
        if manifest.int8:
            return
        before = validate(self.best, self._splits, torch.get_num_threads()).figures
        after = self.try_out(network, manifest, calibration)
        if all(value - after.figures[name] < MAX_INT8_LOSS for name, value in before.items()):
            self.keep(after, step)
        self.tidy()
