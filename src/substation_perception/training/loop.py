"""A training run, from a recipe to a model folder."""

import copy
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ..core.errors import InputError
from ..datasets.example import Split
from ..networks.catalog import build_network
from ..networks.detector import Detector
from .batches import Batch, Batches
from .checkpoint import Progress, load_checkpoint, save_checkpoint
from .distillation import Student
from .gradients import meta_gradient, plain_gradient
from .keeper import FOLDERS, Keeper
from .recipe import Recipe, Source
from .sources import read_sources
from .start import build_optimizer, first_manifest, frozen_layers, initialize, lessons_of
from .team import Team

CHECKPOINT = "checkpoint.safetensors"
CHECKPOINT_EVERY = 100
WARM_UP_STEPS = 100
DECAY_SHARE = 0.5
AVERAGING = 9
"""The model that is kept averages the weights over about the last ninth of the steps."""


def rate_share(step: int, steps: int) -> float:
    """Warm up, hold, then fall linearly over the last part of the run."""
    return min((step + 1) / min(WARM_UP_STEPS, 1 + steps // 10), 1.0, 0.01 + (1 - step / steps) / DECAY_SHARE)


class Run:
    """Reads every label, then starts afresh or from the checkpoint in `out`. The best model goes to `out/model`."""

    def __init__(self, recipe: Recipe, data: Path, out: Path, device: str = "cpu", fold: int | None = None) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("no CUDA GPU is available to torch: use --device cpu")
        self.recipe, self.out, self.team = recipe, out, Team(device)
        resumed = self.team.from_leader((out / CHECKPOINT).exists())
        if not resumed and any((out / name).exists() for name in FOLDERS):
            raise InputError(f"{out} already holds a model: choose a new --out")
        training, validation = read_sources(recipe, data, fold)
        self.manifest = first_manifest(recipe, training)

        def widened(source: Source, split: Split) -> Split:
            return replace(split, classes=self.manifest.classes) if source.background else split

        lessons = lessons_of(recipe, training, self.team.device)
        self.batches = Batches(recipe, list(map(widened, recipe.sources, training)), self.manifest.classes, lessons)
        validation_splits = {
            source.path: widened(source, split)
            for source, split in zip(recipe.sources, validation, strict=True)
            if split
        }
        self._keeper = Keeper(recipe, validation_splits, out)

        torch.manual_seed(recipe.seed)
        self.network = build_network(self.manifest)
        if not resumed:
            initialize(self.network, recipe, self.manifest.classes)
        self._learner = Student(self.network) if lessons and isinstance(self.network, Detector) else self.network
        self._learner.to(self.team.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        for layer in frozen_layers(self.network, recipe):
            layer.requires_grad_(False).eval()
        self.average = copy.deepcopy(self.network).requires_grad_(False).eval()
        self._networks = nn.ModuleDict({"trained": self._learner, "average": self.average})
        self.optimizer = build_optimizer(self._learner, recipe)
        self.progress = (
            load_checkpoint(out / CHECKPOINT, recipe, self._networks, self.optimizer) if resumed else Progress()
        )

    def train(self, workers: int = 0) -> Path:
        recipe, progress, team = self.recipe, self.progress, self.team
        each_step = 2 * recipe.meta.tasks or 1
        mine = range(progress.step * each_step * team.size + team.rank, recipe.steps * each_step * team.size, team.size)
        loader = iter(torch.utils.data.DataLoader(self.batches, batch_size=None, sampler=mine, num_workers=workers))
        self.save()
        with ExitStack() as stack:
            bar = stack.enter_context(
                tqdm(total=recipe.steps, initial=progress.step, unit="step", disable=not team.leads or None)
            )
            curves = SummaryWriter(str(self.out / "curves"), purge_step=progress.step + 1) if team.leads else None
            if curves:
                stack.enter_context(curves)
            while progress.step < recipe.steps and not 0 < recipe.patience <= progress.validations_without_gain:
                figures = {f"loss/{name}": value for name, value in self.step(*islice(loader, each_step)).items()}
                bar.set_postfix(loss=sum(figures.values()), refresh=False)
                bar.update()
                due = progress.step % recipe.validate_every == 0 or progress.step == recipe.steps
                for name, value in self._keep_if_best().items() if due else ():
                    figures[f"val/{name}"] = value
                    bar.write(f"step {progress.step}, {name} {value:.3f}")
                for name, value in figures.items():
                    if curves:
                        curves.add_scalar(name, value, progress.step)
                if due or progress.step % CHECKPOINT_EVERY == 0:
                    self.save()
        if progress.best_fitness < 0:
            self._keep_if_best()
        if team.leads and recipe.int8:
            self._keeper.quantize(self.batches, progress.best_step)
        return self._keeper.best

    def save(self) -> None:
        if self.team.leads:
            self.out.mkdir(parents=True, exist_ok=True)
            save_checkpoint(self.out / CHECKPOINT, self.recipe, self.progress, self._networks, self.optimizer)

    def step(self, *batches: Batch) -> dict[str, float]:
        """One batch; or for meta-training, a support and a query batch for each task."""
        moved = [batch.to(self.team.device) for batch in batches]
        if self.recipe.meta.tasks:
            terms = meta_gradient(self._learner, moved, self.recipe)
        else:
            terms = plain_gradient(self._learner, moved[0], self.recipe)
        self.team.average_gradients(self._learner.parameters())
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_share(self.progress.step, self.recipe.steps)
        self.optimizer.step()
        self.progress.step += 1
        self._update_average()
        return terms

    @torch.no_grad()
    def _update_average(self) -> None:
        for mean, value in zip(self.average.state_dict().values(), self.network.state_dict().values(), strict=True):
            if mean.is_floating_point():
                mean.lerp_(value, AVERAGING / (self.progress.step + AVERAGING))

    def _keep_if_best(self) -> dict[str, float]:
        figures = self._validate() if self.team.leads else {}
        vars(self.progress).update(vars(self.team.from_leader(self.progress)))
        return figures

    def _validate(self) -> dict[str, float]:
        progress = self.progress
        validation = self._keeper.try_out(self.average, self.manifest)
        gained = validation.fitness > progress.best_fitness
        progress.validations_without_gain = 0 if gained else progress.validations_without_gain + 1
        if validation.fitness >= progress.best_fitness:  # A small split often ties; the longer-trained model wins.
            progress.best_fitness, progress.best_step = validation.fitness, progress.step
            self._keeper.keep(validation, progress.step)
        self._keeper.tidy()
        return validation.figures
