"""What a training run does, as written in a YAML recipe."""

from collections.abc import Sequence
from typing import Literal

import yaml
from pydantic import Field

from ..core.errors import InputError
from ..core.resources import shipped_or_own
from ..core.settings import Settings, read_yaml
from ..inference.manifest import SIZE_STEP, Architecture, Task

BoxLoss = Literal["focal", "ciou", "yolo"]


class Source(Settings):
    """One dataset of a recipe."""

    path: str = Field(description="The dataset, relative to `--data`.")
    share: float = Field(default=1.0, gt=0, description="Its weight when images are drawn.")
    scale: tuple[float, float] = Field(default=(0.6, 1.4), description="Range of zoom, relative to `size`.")
    turn: bool = Field(default=False, description="Its images may be turned and flipped upside down.")
    bare: bool = Field(default=False, description="Its damage boxes lie on bare metal.")
    background: bool = Field(default=False, description="None of the model's classes appears in it without a box.")
    unlabelled: dict[str, tuple[str, ...]] = Field(
        default={}, description="For a class, patterns of file names in which it may appear without a box."
    )
    validate_on: bool = Field(default=True, description="Its `val` split chooses the model and its thresholds.")


class Augmentation(Settings):
    """The share of images that gets each change."""

    mosaic: float = Field(default=0.2, ge=0, le=1, description="Four images in one.")
    mixup: float = Field(default=0.0, ge=0, le=1, description="Two images blended.")
    paste: float = Field(default=0.0, ge=0, le=1, description="Hazards: a boxed object set small into another scene.")
    lamps: float = Field(default=0.0, ge=0, le=1, description="Lamps and their glare, which are not fire.")
    hue: float = Field(default=0.02, ge=0, le=0.5, description="Largest turn of the hue, as a share of the circle.")
    dark: float = Field(default=0.15, ge=0, le=1, description="Under-exposure with sensor noise.")
    glare: float = Field(default=0.12, ge=0, le=1, description="Over-exposure.")
    uneven: float = Field(default=0.08, ge=0, le=1, description="A headlamp's fall-off, or hard shadows.")
    blur: float = Field(default=0.05, ge=0, le=1, description="Motion blur.")
    processing: float = Field(default=0.0, ge=0, le=1, description="A camera's sharpening, black level and JPEG.")
    monochrome: float = Field(default=0.04, ge=0, le=1, description="One channel, as from an infrared camera.")


class Meta(Settings):
    """The second stage of meta-transfer learning."""

    tasks: int = Field(default=0, ge=0, le=64, description="Tasks in a step, each of two batches. 0: plain training.")
    inner_steps: int = Field(default=1, ge=1, le=100, description="Steps in which a task adapts to its support batch.")
    inner_rate: float = Field(default=1e-3, gt=0, le=1, description="Their learning rate.")


class Recipe(Settings):
    task: Task = Field(description="`wires` or `hazards`.")
    sources: tuple[Source, ...] = Field(min_length=1, description="The datasets.")
    classes: tuple[str, ...] = Field(default=(), description="Empty means those of `start_from` and the sources.")
    architecture: Architecture = Field(default=Architecture(), description="Switches for the papers' modules.")
    start_from: str = Field(
        default="backbone", description="`backbone` (ImageNet, downloaded), `shipped`, `scratch` or a model folder."
    )
    freeze: Literal["nothing", "shallow", "backbone"] = Field(default="shallow", description="Layers left unchanged.")
    size: int = Field(
        default=640, ge=2 * SIZE_STEP, le=4096, multiple_of=SIZE_STEP, description="Longest side that the model sees."
    )
    crop: int = Field(
        default=288, ge=2 * SIZE_STEP, le=4096, multiple_of=SIZE_STEP, description="Side of the training crops."
    )
    steps: int = Field(default=2000, ge=1, description="Optimiser steps. May be changed when a run is resumed.")
    batch: int = Field(default=16, ge=2, description="Images in a step, for each process.")
    learning_rate: float = Field(default=2e-3, gt=0, description="AdamW's peak rate.")
    backbone_rate: float = Field(default=0.3, gt=0, description="The backbone's share of that rate.")
    weight_decay: float = Field(default=0.05, ge=0, description="AdamW's decay.")
    attention_smoothness: float = Field(default=0.01, ge=0, description="λ in equation 12 of the wire paper.")
    loss: BoxLoss = Field(
        default="focal", description="For boxes: `focal` (with CIoU), `ciou`, or `yolo`'s squared errors."
    )
    illumination_weight: bool = Field(default=True, description="Weight objectness by β of the hazard paper.")
    distillation: float = Field(
        default=0.0, ge=0, description="Hazards: weight of imitating DINOv2's features. Above 0 it is downloaded."
    )
    augmentation: Augmentation = Field(default=Augmentation(), description="See below.")
    meta: Meta = Field(default=Meta(), description="See below.")
    folds: int = Field(default=1, ge=1, le=100, description="Above 1: cross-validate over `train` and `val` together.")
    validate_every: int = Field(default=1000, ge=1, description="Steps between validations.")
    patience: int = Field(default=0, ge=0, description="Stop after this many validations without a gain; 0 never.")
    int8: bool = Field(default=True, description="Quantise the final graph, if no `val` figure loses 0.01 by it.")
    seed: int = Field(default=0, ge=0, description="Seeds the weights and every batch.")
    credits: str = Field(default="", description="Markdown for the model card: where the data came from.")


def read_recipe(name: str, changes: Sequence[str] = ()) -> Recipe:
    """A shipped recipe by its name, or a file. Each change is `key=value` or `group.key=value`."""
    path = shipped_or_own("recipes", name, "recipe")
    content = read_yaml(path)
    for change in changes:
        key, equals, text = change.partition("=")
        *groups, last = key.split(".")
        try:
            value, section = yaml.safe_load(text), content
            for group in groups:
                section = section.setdefault(group, {})
            section[last] = value
        except (yaml.YAMLError, AttributeError, TypeError):
            equals = ""
        if not equals:
            raise InputError(f"--set {change}: expected KEY=VALUE, such as steps=500 or architecture.dmwa=false")
    return Recipe.parse(content, str(path))
