"""Building blocks of both networks."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional


class _Depthwise(nn.Conv2d):
    """In bfloat16 on a CPU, torch has a fast gradient only for the unstrided 3×3 kernel."""

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cuda or x.dtype != torch.bfloat16 or (self.kernel_size, self.stride) == ((3, 3), (1, 1)):
            return super().forward(x)
        with torch.autocast("cpu", enabled=False):
            return super().forward(x.float()).to(x.dtype)


def conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, relu: bool = True) -> nn.Module:
    """Convolution, batch normalisation and ReLU."""
    kind, padding = _Depthwise if groups > 1 else nn.Conv2d, (kernel - stride + 1) // 2
    return nn.Sequential(
        OrderedDict(
            conv=kind(inputs, outputs, kernel, stride, padding, groups=groups, bias=False),
            bn=nn.BatchNorm2d(outputs),
            act=nn.ReLU(inplace=True) if relu else nn.Identity(),
        )
    )


def separable(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    """A depthwise convolution followed by a pointwise one."""
    depthwise = _Depthwise(inputs, inputs, kernel, stride, kernel // 2, groups=inputs, bias=False)
    return nn.Sequential(depthwise, conv(inputs, outputs))


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)
