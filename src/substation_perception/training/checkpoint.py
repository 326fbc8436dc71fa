"""The state from which a run resumes, in one safetensors file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..core.errors import InputError, ModelError
from .recipe import Recipe

CHECKPOINT_FORMAT = 1
MAY_CHANGE_ON_RESUME = {"steps", "validate_every", "patience", "int8", "credits"}


@dataclass
class Progress:
    step: int = 0
    best_fitness: float = -1.0
    best_step: int = 0
    validations_without_gain: int = 0


def save_checkpoint(
    path: Path, recipe: Recipe, progress: Progress, networks: nn.Module, optimizer: torch.optim.Optimizer
) -> None:
    """A run that is killed while this writes keeps its previous checkpoint."""
    tensors = {f"networks/{name}": value for name, value in networks.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": value for name, value in state.items()}
    notes = {"format": CHECKPOINT_FORMAT, "recipe": recipe.model_dump(mode="json"), "progress": asdict(progress)}
    partial = path.with_suffix(".partial")
    save_file({name: value.contiguous() for name, value in tensors.items()}, partial, {"run": json.dumps(notes)})
    partial.replace(path)


def load_checkpoint(path: Path, recipe: Recipe, networks: nn.Module, optimizer: torch.optim.Optimizer) -> Progress:
    try:
        with safe_open(path, "pt") as file:
            notes = json.loads(file.metadata()["run"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path} is not a readable checkpoint: {error}") from None
    if notes["format"] != CHECKPOINT_FORMAT:
        raise ModelError(f"{path} has checkpoint format {notes['format']}; this release reads {CHECKPOINT_FORMAT}")
    earlier = Recipe.parse(notes["recipe"], str(path))
    changed = [key for key, value in recipe if key not in MAY_CHANGE_ON_RESUME and value != getattr(earlier, key)]
    if changed:
        raise InputError(f"{path.parent} holds a run with another {', '.join(changed)}: choose a new --out")
    weights: dict[str, Tensor] = {}
    state: dict[int, dict[str, Tensor]] = {}
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    for key, value in load_file(path).items():
        kind, name, *moment = key.split("/")
        if kind == "networks":
            weights[name] = value
        else:  # The fused optimiser needs each moment laid out in memory like its parameter.
            laid_out = torch.empty_like(parameters[int(name)]).copy_(value) if value.ndim else value.clone()
            state.setdefault(int(name), {})[moment[0]] = laid_out
    networks.load_state_dict(weights)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return Progress(**notes["progress"])
