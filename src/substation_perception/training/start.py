"""The network that a run starts from."""

from pathlib import Path

import torch
from torch import Tensor, nn

from ..core.arrays import Image
from ..core.errors import InputError
from ..core.labels import DAMAGE_CLASSES, HAZARD_CLASSES
from ..core.resources import shipped_model
from ..datasets.example import Split
from ..inference.manifest import Manifest, read_manifest
from ..networks.backbone import Backbone
from ..networks.catalog import Network, read_weights
from ..networks.teacher import Teacher
from .distillation import Lessons
from .gradients import mixed_precision
from .recipe import Recipe

UNFITTED_THRESHOLD = 0.4


def parent_model(recipe: Recipe) -> Path | None:
    if recipe.start_from in ("backbone", "scratch"):
        return None
    return shipped_model(recipe.task) if recipe.start_from == "shipped" else Path(recipe.start_from).expanduser()


def first_manifest(recipe: Recipe, splits: list[Split]) -> Manifest:
    folder = parent_model(recipe)
    inherited = read_manifest(folder, recipe.task).thresholds if folder else {}
    taught = [split.classes for source, split in zip(recipe.sources, splits, strict=True) if not source.background]
    other_task = HAZARD_CLASSES if recipe.task == "wires" else DAMAGE_CLASSES  # One export may label both.
    new = [name for names in taught for name in names if name not in other_task]
    classes = recipe.classes or tuple(dict.fromkeys([*inherited, *new]))
    if not classes:
        raise InputError("no source has box classes: list them under `classes`, or start from a model")
    thresholds = {name: inherited.get(name, UNFITTED_THRESHOLD) for name in classes}
    return Manifest(
        task=recipe.task, classes=classes, thresholds=thresholds, size=recipe.size, architecture=recipe.architecture
    )


def initialize(network: Network, recipe: Recipe, classes: tuple[str, ...]) -> None:
    """Load what `start_from` has. Classes are matched by name, and new ones start untrained."""
    if recipe.start_from == "backbone":
        if not isinstance(network.backbone, Backbone):
            raise InputError("the paper preset has no pretrained backbone: set `start_from: scratch`")
        network.backbone.load_pretrained()
    folder = parent_model(recipe)
    if folder is None:
        return
    parent = read_manifest(folder)
    if parent.architecture.preset != recipe.architecture.preset:
        raise InputError(f"{folder} is of the {parent.architecture.preset} preset, and the recipe is not")
    known = parent.classes
    shared = [name for name in classes if name in known]
    new_rows, old_rows = ([*range(5), *(5 + names.index(name) for name in shared)] for names in (classes, known))
    state = network.state_dict()
    for name, value in read_weights(folder).items():
        if name.startswith("head.outputs."):
            rows = value.unflatten(0, (-1, 5 + len(known)))[:, old_rows]
            state[name].unflatten(0, (-1, 5 + len(classes)))[:, new_rows] = rows
        elif name in state and state[name].shape == value.shape:  # A module that is switched off may change shapes.
            state[name].copy_(value)


def lessons_of(recipe: Recipe, splits: list[Split], device: torch.device) -> Lessons | None:
    """What the teacher sees in the images of every source that is not a mere background."""
    if not recipe.distillation:
        return None
    shown = [split.examples for source, split in zip(recipe.sources, splits, strict=True) if not source.background]
    if (recipe.task, recipe.architecture.preset) != ("hazards", "default") or not shown:
        raise InputError("`distillation` needs the default hazard network, and a source that is not a background")
    teacher = Teacher(device)

    def teach(rgb: Image) -> Tensor:
        with mixed_precision(device):
            return teacher.features(rgb)

    return Lessons([example for examples in shown for example in examples], teach)


def frozen_layers(network: Network, recipe: Recipe) -> list[nn.Module]:
    layers: dict[str, list[nn.Module]] = {"shallow": network.shallow(), "backbone": [network.backbone]}
    return layers.get(recipe.freeze, [])


def build_optimizer(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            rate = recipe.learning_rate * (recipe.backbone_rate if "backbone." in name else 1)
            groups.setdefault((rate, recipe.weight_decay if parameter.ndim > 1 else 0.0), []).append(parameter)
    settings = [{"params": group, "peak": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
    return torch.optim.AdamW(settings, betas=(0.9, 0.99), fused=True)
