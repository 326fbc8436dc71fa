"""The wire network: masks of wires, insulation and damage, and damage boxes."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from ..inference.manifest import Architecture
from .backbone import Backbone
from .dmwa import DMWA, NarrowDMWA
from .head import AnchorHead, Prediction
from .layers import conv, doubled, separable
from .light_map import LightMap

MASK_SCALES = (4, 1, 2)
"""Pixels of the wire, insulation and damage masks along one side of a stride-4 cell."""
RARE_PIXEL_LOGIT = -3.0
MEAN_LEVEL, LEVEL_SPREAD = 114, 58.0
"""ImageNet's, over all channels: one whole offset and one scale let a runtime convolve the bytes as they are."""


def mask_heads(channels: int) -> nn.ModuleList:
    """From features at stride 4 to each mask's logits at its own resolution."""
    heads = nn.ModuleList()
    for scale in MASK_SCALES:
        cell = nn.Conv2d(channels, scale**2, 1)
        cell.bias = nn.Parameter(torch.full((scale**2,), RARE_PIXEL_LOGIT if scale > 1 else 0.0))
        heads.append(nn.Sequential(cell, nn.PixelShuffle(scale)) if scale > 1 else cell)
    return heads


class WireNetwork(nn.Module):
    """What both presets share: the light map, two layers of DMWA, and masks unfolded from stride 4."""

    masks: nn.ModuleList

    def __init__(self, architecture: Architecture, attention: Callable[[], DMWA], light_width: int) -> None:
        super().__init__()
        self.light_map = LightMap(light_width) if architecture.lp_msr else None
        self.attention = nn.ModuleList(attention() for _ in range(2 if architecture.dmwa else 0))

    def forward(self, image: Tensor, thumbnail: Tensor, strength: Tensor) -> Prediction:
        """`image` (N×H×W×3 uint8) is the Retinex output, `thumbnail` its input at a quarter of the size.

        `strength` (N) is how far each image is enhanced, from 0 to 1.
        """
        x, light = (image.permute(0, 3, 1, 2).float() - MEAN_LEVEL) / LEVEL_SPREAD, None
        if self.light_map is not None:
            light = self.light_map(thumbnail.permute(0, 3, 1, 2).float() * (strength[:, None, None, None] / 255))
        maps: list[list[Tensor]] = []
        prediction, fine = self.predict(x, light, maps)
        prediction.masks, prediction.attention = [mask(fine).float() for mask in self.masks], maps
        return prediction

    def predict(self, x: Tensor, light: Tensor | None, maps: list[list[Tensor]]) -> tuple[Prediction, Tensor]:
        """The boxes, and the features at stride 4. `light` is the light map, at that stride too."""
        raise NotImplementedError

    def attend(self, layer: int, features: Tensor, maps: list[list[Tensor]]) -> Tensor:
        if not self.attention:
            return features
        attended, layer_maps = self.attention[layer](features)
        maps.append(layer_maps)
        return features + attended


class Segmenter(WireNetwork):
    """A feature pyramid with DMWA at strides 32 and 16.

    A convolution straight from the image supplies the position of edges within a cell, which the backbone has lost.
    The light map joins it there, at stride 4, which spares two passes over the whole image.
    """

    def __init__(self, architecture: Architecture, classes: int, width: int = 64, detail: int = 32) -> None:
        super().__init__(architecture, lambda: NarrowDMWA(width), detail)
        self.backbone = Backbone()
        c4, c8, c16, c32 = self.backbone.channels
        self.lateral32, self.lateral16, self.lateral8 = conv(c32, width), conv(c16, width), conv(c8, width)
        self.merge32, self.merge16 = conv(width, width, 3), conv(width, width, 3)
        self.merge8 = nn.Sequential(separable(width, width), separable(width, width))
        self.tower8, self.tower16 = separable(width, width), separable(width, width)
        self.head = AnchorHead(width, classes, {8: (32.0,), 16: (80.0,)})
        self.edges, self.narrow = conv(3, detail, 6, 4), nn.Conv2d(width, detail, 1)
        self.lateral4 = nn.Conv2d(c4, detail, 1, bias=False)
        self.merge4 = nn.Sequential(conv(detail, detail, 3), separable(detail, detail))
        self.masks = mask_heads(detail)

    def shallow(self) -> list[nn.Module]:
        return self.backbone.shallow()

    def predict(self, x: Tensor, light: Tensor | None, maps: list[list[Tensor]]) -> tuple[Prediction, Tensor]:
        c4, c8, c16, c32 = self.backbone(x)
        p32 = self.merge32(self.attend(0, self.lateral32(c32), maps))
        p16 = self.merge16(self.attend(1, self.lateral16(c16) + doubled(p32), maps))
        p8 = self.merge8(self.lateral8(c8) + doubled(p16))
        context = self.lateral4(c4) + doubled(self.narrow(p8))
        p4 = self.merge4(self.edges(x) + (context if light is None else context + light).relu())
        return self.head([self.tower8(p8), self.tower16(p16)]), p4
