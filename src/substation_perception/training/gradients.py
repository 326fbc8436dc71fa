"""The gradient of one step: plain, or by meta-learning."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..core.errors import PerceptionError
from ..networks.head import Prediction
from .batches import Batch
from .box_loss import box_losses
from .distillation import imitation_loss
from .mask_loss import attention_smoothness, mask_losses
from .recipe import Recipe

MAX_GRADIENT = 10.0
CPU_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


def losses(prediction: Prediction, batch: Batch, recipe: Recipe) -> dict[str, Tensor]:
    terms = box_losses(prediction, batch, recipe.loss, recipe.illumination_weight)
    if prediction.masks:
        terms |= mask_losses(prediction, batch)
    if prediction.attention:
        terms["attention"] = recipe.attention_smoothness * attention_smoothness(prediction.attention)
    if prediction.imitation is not None and batch.taught is not None:
        terms["imitation"] = recipe.distillation * imitation_loss(prediction.imitation, batch.taught)
    return terms


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda" or CPU_HAS_BFLOAT16)


def plain_gradient(network: nn.Module, batch: Batch, recipe: Recipe) -> dict[str, float]:
    """Leaves the gradient in the parameters, and returns the loss's terms."""
    with mixed_precision(batch.boxes.device):
        prediction = network(**batch.inputs)
    terms = losses(prediction, batch, recipe)
    total = torch.stack(list(terms.values())).sum()
    if not total.isfinite():
        raise PerceptionError("the loss is no longer finite: lower `learning_rate`, and choose a new --out")
    network.zero_grad()
    total.backward()
    nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT)
    return {name: value.item() for name, value in terms.items()}


def meta_gradient(network: nn.Module, batches: Sequence[Batch], recipe: Recipe) -> dict[str, float]:
    """Algorithm 3 of the wire paper, to first order. `batches` holds each task's support and query set in turn.

    Each task adapts the network to its support set. The gradient is that of its query set at the adapted weights.
    """
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    start, totals = [parameter.detach().clone() for parameter in learning], list(map(torch.zeros_like, learning))
    inner, terms = torch.optim.SGD(learning, recipe.meta.inner_rate), []
    for support, query in zip(batches[::2], batches[1::2], strict=True):
        for _ in range(recipe.meta.inner_steps):
            plain_gradient(network, support, recipe)
            inner.step()
        terms.append(plain_gradient(network, query, recipe))
        with torch.no_grad():
            for parameter, total, initial in zip(learning, totals, start, strict=True):
                total += 0 if parameter.grad is None else parameter.grad / recipe.meta.tasks
                parameter.copy_(initial)
    for parameter, total in zip(learning, totals, strict=True):
        parameter.grad = total
    return {name: sum(each[name] for each in terms) / len(terms) for name in terms[0]}
