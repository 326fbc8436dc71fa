"""The learned half of LP-MSR: lines 2 to 6 of the wire paper's algorithm 4."""

import torch
from torch import Tensor, nn


class LightMap(nn.Module):
    """Starts at zero, so that an untrained map leaves the Retinex image as it is."""

    def __init__(self, outputs: int, features: int = 8) -> None:
        super().__init__()
        self.expand = nn.Conv2d(4, features, 1)
        self.local = nn.Conv2d(features, features, 5, padding=2, groups=features)
        self.project = nn.Conv2d(features, outputs, 1, bias=False)
        nn.init.zeros_(self.project.weight)

    def forward(self, image: Tensor) -> Tensor:
        prior = image.mean(1, keepdim=True)
        return self.project(self.local(self.expand(torch.cat([image, prior], 1))))
