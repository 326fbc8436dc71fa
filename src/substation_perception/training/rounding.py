"""Rounds a network's convolutions to the INT8 grid so that their outputs change least.

The method is that of "GPTQ: Accurate Post-Training Quantization for Generative Pre-trained Transformers": the
weights that are not yet rounded, and at last the bias, make up for the error of each one that is.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..core.arrays import Floats

LEVELS = 64
"""On either side of zero. With more, the sums overflow on processors without VNNI."""
PATCHES_PER_IMAGE, DAMPING = 256, 0.003


@torch.no_grad()
def round_weights(network: nn.Module, layers: Sequence[nn.Conv2d], calibration: Sequence[dict[str, Floats]]) -> None:
    moments: dict[nn.Conv2d, Tensor] = {}

    def note(layer: nn.Conv2d, inputs: tuple[Tensor]) -> None:
        patches = functional.unfold(inputs[0], layer.kernel_size, 1, layer.padding, layer.stride)[0]  # type: ignore[arg-type]
        patches = patches[:, :: patches.shape[1] // PATCHES_PER_IMAGE | 1].unflatten(0, (layer.groups, -1))
        patches = functional.pad(patches, (0, 0, 0, 1), value=1)  # What the bias multiplies.
        moments[layer] = (patches @ patches.mT).double() + moments.get(layer, 0)

    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    for inputs in calibration:
        network(*map(torch.tensor, inputs.values()))
    for hook in hooks:
        hook.remove()
    for layer, products in moments.items():
        _round(layer, products)


def _round(layer: nn.Conv2d, products: Tensor) -> None:
    """`products` holds, for each group, the sums of products of the inputs of one filter."""
    bias = torch.zeros(layer.out_channels) if layer.bias is None else layer.bias
    weights = torch.cat([layer.weight.flatten(1), bias[:, None]], 1).unflatten(0, (layer.groups, -1)).double()
    power = products.diagonal(dim1=1, dim2=2)
    weights *= (power > 0)[:, None]  # A dead input's weights would only widen the grid.
    largest, place = weights[..., :-1].abs().max(2, keepdim=True)
    extreme, step = weights.gather(2, place), largest[..., 0].clamp(min=1e-12) / LEVELS
    power += DAMPING * (power + power.mean(1, keepdim=True) * 0.1)
    spread = torch.linalg.cholesky(torch.linalg.inv(products), upper=True)
    for index in range(weights.shape[2] - 1):
        rounded = (weights[..., index] / step).round().clamp(-LEVELS, LEVELS) * step
        # The quantiser finds the same grid again by each filter's largest weight.
        rounded = torch.where(place[..., 0] == index, extreme[..., 0], rounded)
        error = (weights[..., index] - rounded) / spread[:, index, index, None]
        weights[..., index:] -= error[..., None] * spread[:, None, index, index:]
    layer.weight.copy_(weights[..., :-1].reshape(layer.weight.shape))
    layer.bias = nn.Parameter(weights[..., -1].flatten().float(), requires_grad=False)
