"""A network as it runs in use: with its batch normalisation folded, and with plain tensors for outputs."""

import copy

import torch
from torch import Tensor, nn

from .catalog import Network

OUTPUTS = {"hazards": ["boxes", "scores"], "wires": ["boxes", "scores", "wire", "insulated", "damage"]}


class Deployed(nn.Module):
    """Masks come as N×h×w×S²: the pixels of each stride-4 cell, which are cheaper to unfold once they are bytes."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        self.requires_grad_(False).eval()
        for layers in [module for module in self.network.modules() if isinstance(module, nn.Sequential)]:
            if isinstance(layers[-1], nn.PixelShuffle):
                del layers[-1]
            elif isinstance(layers[0], nn.Conv2d) and isinstance(layers[1], nn.BatchNorm2d):
                layers[0], layers[1] = nn.utils.fuse_conv_bn_eval(layers[0], layers[1]), nn.Identity()

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        prediction = self.network(*inputs)
        return prediction.boxes, prediction.scores(), *(cells.permute(0, 2, 3, 1) for cells in prediction.masks)
