"""A training run, from a recipe to a model folder."""

import copy
import shutil
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ..core.errors import InputError, PerceptionError
from ..datasets.example import Split
from ..datasets.formats import read_split
from ..inference.manifest import CARD
from ..networks.head import Prediction
from .batches import Batch, Batches
from .box_loss import box_losses
from .card import model_card
from .checkpoint import Progress, load_checkpoint, save_checkpoint
from .export import build_network, write_model
from .mask_loss import attention_smoothness, mask_losses
from .recipe import Recipe, Source
from .start import build_optimizer, first_manifest, frozen_layers, initialize
from .validation import validate

CHECKPOINT = "checkpoint.safetensors"
CHECKPOINT_EVERY = 100
WARM_UP_STEPS = 100
DECAY_SHARE = 0.5
AVERAGING = 0.997
MAX_GRADIENT = 10.0


def rate_share(step: int, steps: int) -> float:
    """Warm up, hold, then fall linearly over the last part of the run."""
    return min((step + 1) / min(WARM_UP_STEPS, 1 + steps // 10), 1.0, 0.01 + (1 - step / steps) / DECAY_SHARE)


def losses(prediction: Prediction, batch: Batch, recipe: Recipe) -> dict[str, Tensor]:
    terms = box_losses(prediction, batch, recipe.illumination_weight)
    if prediction.masks:
        terms |= mask_losses(prediction, batch)
    if prediction.attention:
        terms["attention"] = recipe.attention_smoothness * attention_smoothness(prediction.attention)
    return terms


class Run:
    """Reads every label, then starts afresh or from the checkpoint in `out`. The best model goes to `out/model`."""

    def __init__(self, recipe: Recipe, data: Path, out: Path, device: str = "cpu") -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("no CUDA GPU is available to torch: use --device cpu")
        resumed = (out / CHECKPOINT).exists()
        if not resumed and (out / "model").exists():
            raise InputError(f"{out} already holds a model: choose a new --out")
        self.recipe, self.out, self.device = recipe, out, torch.device(device)
        paths = recipe.source_paths(data)
        sources = list(zip(recipe.sources, paths, strict=True))
        splits = [read_split(path, "train") for path in paths]
        self.manifest = first_manifest(recipe, splits)

        def widened(source: Source, split: Split) -> Split:
            return replace(split, classes=self.manifest.classes) if source.background else split

        self.validation_splits = {
            source.path: widened(source, read_split(path, "val")) for source, path in sources if source.validate_on
        }
        if not self.validation_splits:
            raise InputError("no source has `validate_on`, so no model could be chosen")
        self.batches = Batches(recipe, list(map(widened, recipe.sources, splits)), self.manifest.classes)

        torch.manual_seed(recipe.seed)
        self.network = build_network(self.manifest)
        if not resumed:
            initialize(self.network, recipe, self.manifest.classes)
        self.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        for layer in frozen_layers(self.network, recipe):
            layer.requires_grad_(False).eval()
        self.average = copy.deepcopy(self.network).requires_grad_(False).eval()
        self._networks = nn.ModuleDict({"trained": self.network, "average": self.average})
        self.optimizer = build_optimizer(self.network, recipe)
        self.progress = Progress()
        if resumed:
            self.progress = load_checkpoint(out / CHECKPOINT, recipe, self._networks, self.optimizer)

    def train(self, workers: int = 0) -> Path:
        recipe, progress = self.recipe, self.progress
        self.out.mkdir(parents=True, exist_ok=True)
        self.save()
        remaining = range(progress.step, recipe.steps)
        loader = torch.utils.data.DataLoader(self.batches, batch_size=None, sampler=remaining, num_workers=workers)
        bar = tqdm(loader, total=recipe.steps, initial=progress.step, unit="step", disable=None)
        with SummaryWriter(str(self.out / "curves"), purge_step=progress.step + 1) as curves, bar:
            for batch in bar:
                if recipe.patience and progress.validations_without_gain >= recipe.patience:
                    break
                terms = self.step(batch)
                bar.set_postfix(loss=sum(terms.values()), refresh=False)
                for name, value in terms.items():
                    curves.add_scalar(f"loss/{name}", value, progress.step)
                due = progress.step % recipe.validate_every == 0 or progress.step == recipe.steps
                if due:
                    for name, value in self._keep_if_best().items():
                        curves.add_scalar(f"val/{name}", value, progress.step)
                        bar.write(f"step {progress.step}, {name} {value:.3f}")
                if due or progress.step % CHECKPOINT_EVERY == 0:
                    self.save()
        if progress.best_fitness < 0:
            self._keep_if_best()
        return self.out / "model"

    def save(self) -> None:
        save_checkpoint(self.out / CHECKPOINT, self.recipe, self.progress, self._networks, self.optimizer)

    def step(self, batch: Batch) -> dict[str, float]:
        batch = batch.to(self.device)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_share(self.progress.step, self.recipe.steps)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.device.type == "cuda"):
            prediction = self.network(**batch.inputs)
        terms = losses(prediction, batch, self.recipe)
        total = torch.stack(list(terms.values())).sum()
        if not total.isfinite():
            raise PerceptionError(f"the loss is not finite at step {self.progress.step}: lower `learning_rate`")
        self.optimizer.zero_grad()
        total.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT)
        self.optimizer.step()
        self.progress.step += 1
        self._update_average()
        return {name: value.item() for name, value in terms.items()}

    @torch.no_grad()
    def _update_average(self) -> None:
        keep = min(AVERAGING, self.progress.step / (self.progress.step + 9))
        for mean, value in zip(self.average.state_dict().values(), self.network.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(value, 1 - keep)

    def _keep_if_best(self) -> dict[str, float]:
        candidate, best, replaced = (self.out / name for name in ("candidate", "model", "replaced"))
        manifest = write_model(self.average, self.manifest, candidate)
        validation = validate(candidate, self.validation_splits, torch.get_num_threads())
        self.progress.validations_without_gain += 1
        if validation.fitness > self.progress.best_fitness:
            self.progress.best_fitness, self.progress.validations_without_gain = validation.fitness, 0
            manifest = manifest.changed(thresholds=manifest.thresholds | validation.thresholds)
            manifest.write(candidate)
            card = model_card(manifest, self.recipe, validation, self.progress.step)
            (candidate / CARD).write_text(card, encoding="utf-8")
            shutil.rmtree(replaced, ignore_errors=True)
            if best.exists():
                best.rename(replaced)
            candidate.rename(best)
        for folder in (candidate, replaced):
            shutil.rmtree(folder, ignore_errors=True)
        return validation.figures
