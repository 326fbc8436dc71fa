"""Building blocks of both networks."""

from collections import OrderedDict

from torch import Tensor, nn
from torch.nn import functional


def conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, relu: bool = True) -> nn.Module:
    """Convolution, batch normalisation and ReLU."""
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        OrderedDict(
            conv=nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False),
            bn=nn.BatchNorm2d(outputs),
            act=nn.ReLU(inplace=True) if relu else nn.Identity(),
        )
    )


def separable(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    """A depthwise convolution followed by a pointwise one."""
    depthwise = nn.Conv2d(inputs, inputs, kernel, stride, kernel // 2, groups=inputs, bias=False)
    return nn.Sequential(depthwise, conv(inputs, outputs))


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)
