"""The wire paper's network: the shape of YOLO11n, with DMWA for its attention.

It has YOLO11n's stages and widths. Its heads are the default preset's, since prototype masks suit long, thin,
crossing objects badly.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..inference.manifest import Architecture
from .dmwa import DMWA
from .head import AnchorHead, Prediction
from .layers import conv, doubled, separable
from .segmenter import WireNetwork, mask_heads


def _unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(conv(inputs, outputs, kernel, stride, relu=False), nn.SiLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_unit(channels, hidden, 3), _unit(hidden, channels, 3))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


class _CrossStage(nn.Module):
    """Half of the channels pass through two residual blocks, and the rest go round them."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.split, self.join = _unit(channels, channels), _unit(channels, channels)
        self.blocks = nn.Sequential(_Residual(half, half), _Residual(half, half))

    def forward(self, x: Tensor) -> Tensor:
        through, around = self.split(x).chunk(2, 1)
        return self.join(torch.cat([self.blocks(through), around], 1))


class _Stage(nn.Module):
    """YOLO11's C3k2: two halves, and what one block makes of the second, are joined."""

    def __init__(self, inputs: int, outputs: int, half: int, deep: bool = False) -> None:
        super().__init__()
        self.split, self.join = _unit(inputs, 2 * half), _unit(3 * half, outputs)
        self.block = _CrossStage(half) if deep else _Residual(half, half // 2)

    def forward(self, x: Tensor) -> Tensor:
        halves = self.split(x)
        return self.join(torch.cat([halves, self.block(halves.chunk(2, 1)[1])], 1))


class _PyramidPooling(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.reduce, self.join = _unit(channels, channels // 2), _unit(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        pooled = [self.reduce(x)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        return self.join(torch.cat(pooled, 1))


class PaperSegmenter(WireNetwork):
    def __init__(self, architecture: Architecture, classes: int) -> None:
        super().__init__(architecture, lambda: DMWA(128), light_width=3)
        self.backbone = nn.ModuleList(
            [
                nn.Sequential(_unit(3, 16, 3, 2), _unit(16, 32, 3, 2), _Stage(32, 64, 16)),
                nn.Sequential(_unit(64, 64, 3, 2), _Stage(64, 128, 32)),
                nn.Sequential(_unit(128, 128, 3, 2), _Stage(128, 128, 64, deep=True)),
                nn.Sequential(_unit(128, 256, 3, 2), _Stage(256, 256, 128, deep=True), _PyramidPooling(256)),
            ]
        )
        self.split32, self.join32 = _unit(256, 256), _unit(256, 256)
        self.up16, self.up8 = _Stage(384, 128, 64), _Stage(256, 64, 32)
        self.from8, self.down16 = _unit(64, 64, 3, 2), _Stage(192, 128, 64)
        self.from16, self.down32 = _unit(128, 128, 3, 2), _Stage(384, 256, 128, deep=True)
        self.towers = nn.ModuleList(nn.Sequential(separable(width, 64), _unit(64, 64, 3)) for width in (64, 128, 256))
        self.head = AnchorHead(64, classes, {8: (32.0,), 16: (80.0,), 32: (200.0,)})
        self.merge4 = _unit(128, 32, 3)
        self.masks = mask_heads(32)

    def shallow(self) -> list[nn.Module]:
        return list(self.backbone)[:2]

    def predict(self, x: Tensor, light: Tensor | None, maps: list[list[Tensor]]) -> tuple[Prediction, Tensor]:
        if light is not None:
            x = x + functional.interpolate(light, scale_factor=4.0)
        features = []
        for stage in self.backbone:
            x = stage(x)
            features.append(x)
        c4, c8, c16, c32 = features
        around, through = self.split32(c32).chunk(2, 1)
        c32 = self.join32(torch.cat([around, self.attend(0, through, maps)], 1))
        up16 = self.attend(1, self.up16(torch.cat([doubled(c32), c16], 1)), maps)
        p8 = self.up8(torch.cat([doubled(up16), c8], 1))
        p16 = self.down16(torch.cat([self.from8(p8), up16], 1))
        p32 = self.down32(torch.cat([self.from16(p16), c32], 1))
        levels = [tower(level) for tower, level in zip(self.towers, (p8, p16, p32), strict=True)]
        return self.head(levels), self.merge4(torch.cat([doubled(p8), c4], 1))
