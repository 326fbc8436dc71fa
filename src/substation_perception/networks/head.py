"""The anchor head that finds hazards and damage."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

RARE_OBJECT_LOGIT = -4.5
MAX_LOG_SCALE = 4.0


@dataclass
class Prediction:
    """A network's output. K counts the anchors of all levels."""

    boxes: Tensor
    """N×K×4 corners in pixels."""
    objectness: Tensor
    """N×K logits."""
    classes: Tensor
    """N×K×C logits."""
    anchors: Tensor
    """K×4: centre x, centre y, side and the level's stride."""
    masks: list[Tensor] = field(default_factory=list)
    """Logits of wire, insulation and damage, each N×1×h×w at its own resolution."""
    attention: list[list[Tensor]] = field(default_factory=list)
    """For each DMWA layer, its map for each window size."""
    features: list[Tensor] = field(default_factory=list)
    """For distillation: the backbone's maps at strides 16 and 32, and the pyramid's at 16."""
    imitation: Tensor | None = None
    """The teacher's features as a student makes them from those."""

    def scores(self) -> Tensor:
        """N×K×C. A softmax along a short last axis would be slow."""
        return self.objectness.sigmoid()[..., None] * self.classes.transpose(1, 2).softmax(1).transpose(1, 2)


class AnchorHead(nn.Module):
    """One 1×1 convolution of A(5 + C) filters on each level (eq. 18 of the hazard paper)."""

    def __init__(self, channels: int, classes: int, levels: dict[int, tuple[float, ...]]) -> None:
        """`levels` gives the sides of the square anchors at each stride."""
        super().__init__()
        self.levels, self.fields = levels, 5 + classes
        self.outputs = nn.ModuleList()
        for sides in levels.values():
            output = nn.Conv2d(channels, len(sides) * self.fields, 1)
            bias = torch.zeros(len(sides), self.fields)
            bias[:, 4] = RARE_OBJECT_LOGIT
            output.bias = nn.Parameter(bias.flatten())
            nn.init.normal_(output.weight, std=0.01)
            self.outputs.append(output)

    def forward(self, features: Sequence[Tensor]) -> Prediction:
        values, grids = [], []
        for level, output, (stride, sides) in zip(features, self.outputs, self.levels.items(), strict=True):
            fields = output(level)
            batch, _, height, width = fields.shape  # OpenVINO miscomputes an INT8 tensor whose shape is read.
            values.append(fields.permute(0, 2, 3, 1).reshape(batch, -1, self.fields))
            y, x, side = torch.meshgrid(
                (torch.arange(height, device=level.device) + 0.5) * stride,
                (torch.arange(width, device=level.device) + 0.5) * stride,
                torch.cat([torch.full((1,), side, device=level.device) for side in sides]),
                indexing="ij",
            )
            grids.append(torch.stack([x, y, side, torch.full_like(side, stride)], 3).reshape(-1, 4))
        raw = torch.cat(values, 1).float()
        anchors = torch.cat(grids)
        half_side = anchors[:, 2:3] / 2
        centre = anchors[:, :2] + raw[..., :2] * half_side
        half = raw[..., 2:4].clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE).exp() * half_side
        return Prediction(torch.cat([centre - half, centre + half], 2), raw[..., 4], raw[..., 5:], anchors)
