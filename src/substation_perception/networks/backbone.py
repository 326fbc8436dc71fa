"""The small convolutional network of "MobileNetV4: Universal Models for the Mobile Ecosystem"."""

from torch import Tensor, nn

from .layers import conv
from .published import published_weights

PRETRAINED = "timm/mobilenetv4_conv_small.e2400_r224_in1k"


class InvertedBottleneck(nn.Module):
    """`start` and `middle` are the kernel sizes of the two depthwise convolutions; 0 leaves one out."""

    def __init__(self, inputs: int, hidden: int, outputs: int, start: int, middle: int, stride: int = 1) -> None:
        super().__init__()
        self.dw_start = conv(inputs, inputs, start, groups=inputs, relu=False) if start else nn.Identity()
        self.pw_exp = conv(inputs, hidden)
        self.dw_mid = conv(hidden, hidden, middle, stride, groups=hidden) if middle else nn.Identity()
        self.pw_proj = conv(hidden, outputs, relu=False)
        self.residual = stride == 1

    def forward(self, x: Tensor) -> Tensor:
        y = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(x))))
        return x + y if self.residual else y


class Backbone(nn.Module):
    """Gives feature maps at strides 4, 8, 16 and 32."""

    channels = (32, 64, 96, 128)

    def __init__(self) -> None:
        super().__init__()
        block = InvertedBottleneck
        self.stem = conv(3, 32, 3, 2)
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(conv(32, 32, 3, 2), conv(32, 32)),
                nn.Sequential(conv(32, 96, 3, 2), conv(96, 64)),
                nn.Sequential(
                    block(64, 192, 96, 5, 5, stride=2),
                    *[block(96, 192, 96, 0, 3) for _ in range(4)],
                    block(96, 384, 96, 3, 0),
                ),
                nn.Sequential(
                    block(96, 576, 128, 3, 3, stride=2),
                    block(128, 512, 128, 5, 5),
                    block(128, 512, 128, 0, 5),
                    block(128, 384, 128, 0, 5),
                    *[block(128, 512, 128, 0, 3) for _ in range(2)],
                ),
            ]
        )

    def shallow(self) -> list[nn.Module]:
        """The layers down to stride 8."""
        return [self.stem, self.blocks[0], self.blocks[1]]

    def forward(self, image: Tensor) -> list[Tensor]:
        frozen = not next(self.stem.parameters()).requires_grad
        features = [self.stem(image.detach() if frozen else image)]
        for stage in self.blocks:
            features.append(stage(features[-1]))
        return features[1:]

    def load_pretrained(self) -> None:
        published = published_weights(PRETRAINED, "set `start_from` to a model instead")
        renamed = {
            name.replace("conv_stem.", "stem.conv.").replace(".bn1.", ".bn.").replace("bn1.", "stem.bn."): tensor
            for name, tensor in published.items()
        }
        self.load_state_dict({name: renamed[name] for name in self.state_dict()})
