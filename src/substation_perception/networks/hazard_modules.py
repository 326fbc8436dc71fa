"""MS-LFE and AAFM: equations 6 to 15 of the hazard paper. AINM has no weights and is in `lighting`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

RESIDUAL_SHARE = 0.2


def _factored(channels: int, kernel: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, channels, (1, kernel), padding=(0, kernel // 2), groups=channels, bias=False),
        nn.Conv2d(channels, channels, (kernel, 1), padding=(kernel // 2, 0), groups=channels),
    )


class MSLFE(nn.Module):
    """Multi-scale local feature enhancement. Halves the map's size.

    `depthwise` reduces the input to `filters` channels first, then filters each along its rows and its columns.
    """

    def __init__(
        self, inputs: int, kernels: tuple[int, ...] = (3, 7, 15), filters: int = 32, depthwise: bool = False
    ) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(inputs, filters, 1) if depthwise else nn.Identity()
        self.scales = nn.ModuleList(
            _factored(filters, k) if depthwise else nn.Conv2d(inputs, filters, k, padding=k // 2) for k in kernels
        )
        self.scale_weights = nn.Parameter(torch.ones(len(kernels)))
        self.channels = filters * len(kernels)

    def forward(self, x: Tensor) -> Tensor:
        x = self.reduce(x)
        scales = [self.scale_weights[index] * scale(x).relu() for index, scale in enumerate(self.scales)]
        return functional.max_pool2d(torch.cat(scales, 1), 2)


class AAFM(nn.Module):
    """Adaptive attention feature module: channel weighting, a local residual and channel attention."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.local = nn.Conv2d(channels, channels, 3, padding=1)
        self.attention = nn.Parameter(torch.ones(channels, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        x = x * x.mean((2, 3), keepdim=True).sigmoid()
        x = x + RESIDUAL_SHARE * self.local(x)
        return x * (x.mean((2, 3), keepdim=True) * self.attention).sigmoid()
