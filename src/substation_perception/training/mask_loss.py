"""Mask and attention losses: equations 9 to 12 and 16 of the wire paper."""

from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from ..networks.head import Prediction
from .batches import Batch

WIRE_WEIGHT, ENTROPY_WEIGHT, INSULATION_WEIGHT, DAMAGE_WEIGHT = 3.0, 3.0, 0.9, 1.2
DICE_SMOOTHING = 50.0


def dice(probability: Tensor, truth: Tensor, smoothing: float = DICE_SMOOTHING) -> Tensor:
    """Equation 9 for each image. With soft truth, the squares keep the minimum at the truth itself."""
    shared = (probability * truth).flatten(1).sum(1)
    return 1 - (2 * shared + smoothing) / ((probability.square() + truth.square()).flatten(1).sum(1) + smoothing)


def _dice_and_entropy(logits: Tensor, truth: Tensor, each_image: bool) -> Tensor:
    if not len(logits):
        return logits.sum()
    entropy = functional.binary_cross_entropy_with_logits(logits, truth)
    if not each_image:
        logits, truth = logits.reshape(1, -1), truth.reshape(1, -1)
    return dice(logits.sigmoid(), truth).mean() + ENTROPY_WEIGHT * entropy


def mask_losses(prediction: Prediction, batch: Batch) -> dict[str, Tensor]:
    """Each image counts only for the masks that its source labels."""
    assert batch.masks is not None
    masks = batch.masks

    def truth(layer: int, rows: Tensor, like: Tensor) -> Tensor:
        full = masks[rows, layer : layer + 1].float() / 255
        return functional.avg_pool2d(full, full.shape[3] // like.shape[3]) if full.shape[3] > like.shape[3] else full

    wire, insulation, damage = prediction.masks
    has_wire, has_insulation, has_damage = batch.labelled_masks.unbind(1)
    on_wire = truth(0, has_insulation, insulation)
    insulated = (truth(1, has_insulation, insulation) / on_wire.clamp(min=1e-3)).clamp(max=1)
    wrong = functional.binary_cross_entropy_with_logits(insulation[has_insulation], insulated, reduction="none")
    # Thick wires would otherwise outweigh thin ones by their area.
    weights = on_wire / (on_wire.sum((1, 2, 3), keepdim=True) + 10)
    return {
        "wire": WIRE_WEIGHT * _dice_and_entropy(wire[has_wire], truth(0, has_wire, wire), each_image=True),
        "insulation": INSULATION_WEIGHT * (weights * wrong).sum() / weights.sum().clamp(min=1),
        "damage": DAMAGE_WEIGHT * _dice_and_entropy(damage[has_damage], truth(2, has_damage, damage), each_image=False),
    }


def attention_smoothness(layers: list[list[Tensor]]) -> Tensor:
    """Equation 10, between the maps of one window size in consecutive layers."""
    steps = [(b - a).square().sum() for before, after in pairwise(layers) for a, b in zip(before, after, strict=True)]
    return torch.stack(steps).sum()
