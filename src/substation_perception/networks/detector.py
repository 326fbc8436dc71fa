"""The hazard networks. Their input is N×H×W×3 float, already normalised by AINM."""

from torch import Tensor, nn

from ..inference.manifest import Architecture
from .backbone import Backbone
from .hazard_modules import AAFM, MSLFE
from .head import AnchorHead, Prediction
from .layers import conv, doubled, separable


class Detector(nn.Module):
    """MS-LFE and AAFM beside the backbone's last stage, then a feature pyramid."""

    def __init__(self, architecture: Architecture, classes: int, width: int = 64) -> None:
        super().__init__()
        self.backbone = Backbone()
        _, fine, middle, coarse = self.backbone.channels
        self.feature_channels = middle + coarse + width
        scales = MSLFE(middle, depthwise=True)
        self.context = nn.Sequential(
            scales if architecture.ms_lfe else nn.MaxPool2d(2),
            AAFM(scales.channels) if architecture.aafm else nn.Identity(),
            conv(scales.channels, width),
        )
        self.lateral32 = nn.Sequential(conv(coarse, 6 * width), conv(6 * width, width))
        self.lateral16, self.lateral8 = conv(middle, width), conv(fine, width)
        self.merge32, self.merge16, self.merge8 = conv(width, width, 3), conv(width, width, 3), separable(width, width)
        self.tower16, self.tower32 = separable(width, width), conv(width, width, 3)
        self.down = separable(width, width, stride=2)
        self.head = AnchorHead(width, classes, {8: (28.0,), 16: (72.0,), 32: (170.0,)})

    def shallow(self) -> list[nn.Module]:
        return self.backbone.shallow()

    def forward(self, image: Tensor) -> Prediction:
        _, c8, c16, c32 = self.backbone(image.permute(0, 3, 1, 2))
        p32 = self.merge32(self.lateral32(c32) + self.context(c16))
        p16 = self.merge16(self.lateral16(c16) + doubled(p32))
        p8 = self.merge8(self.lateral8(c8) + doubled(p16))
        prediction: Prediction = self.head([p8, self.tower16(p16), self.tower32(p32 + self.down(p16))])
        prediction.features = [c16, c32, p16]
        return prediction


class PaperDetector(nn.Module):
    """Table 1 of the hazard paper, read literally. It sees only 24 pixels around each point, and is slow."""

    def __init__(self, architecture: Architecture, classes: int) -> None:
        super().__init__()
        scales = MSLFE(3) if architecture.ms_lfe else MSLFE(3, kernels=(3,), filters=96)
        self.backbone = nn.Sequential(scales, AAFM(scales.channels) if architecture.aafm else nn.Identity())
        self.neck = nn.Sequential(
            nn.Conv2d(scales.channels, 128, 3, padding=1), nn.ReLU(), nn.Conv2d(128, 64, 1), nn.ReLU()
        )
        self.head = AnchorHead(64, classes, {2: (28.0, 72.0, 170.0)})

    def shallow(self) -> list[nn.Module]:
        return [self.backbone[0]]

    def forward(self, image: Tensor) -> Prediction:
        return self.head([self.neck(self.backbone(image.permute(0, 3, 1, 2)))])
