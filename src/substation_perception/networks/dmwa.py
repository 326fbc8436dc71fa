"""Dynamic multi-window attention: equations 1 to 8 of the wire paper."""

import torch
from torch import Tensor, nn

from .layers import conv


def reflection_indices(length: int, window: int, device: torch.device) -> Tensor:
    """Indices that pad an axis to a multiple of `window` (eq. 1), reflecting as often as a short axis needs."""
    period = abs(2 * length - 3) + 1  # 2 * length - 2, but never 0, in a form that the exporter can trace.
    phase = torch.arange((length + window - 1) // window * window, device=device) % period
    return torch.minimum(phase, period - phase).clamp(max=length - 1)


class WindowAttention(nn.Module):
    """Multi-head self-attention inside windows of one size (eq. 2 and 4 to 6)."""

    offsets: Tensor

    def __init__(self, channels: int, window: int, heads: int) -> None:
        super().__init__()
        self.window, self.heads, self.head_size = window, heads, channels // heads
        self.qkv = nn.Linear(channels, 3 * channels, bias=False)
        self.bias = nn.Embedding((2 * window - 1) ** 2, heads)
        nn.init.zeros_(self.bias.weight)
        cells = torch.cartesian_prod(torch.arange(window), torch.arange(window))
        delta = cells[:, None] - cells[None] + window - 1
        self.register_buffer("offsets", delta[..., 0] * (2 * window - 1) + delta[..., 1], persistent=False)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """From N×H×W×C, the attended features and the attention map averaged over windows and heads."""
        batch, height, width, _ = x.shape
        m, channels = self.window, self.heads * self.head_size
        rows, columns = (height + m - 1) // m, (width + m - 1) // m
        cells = reflection_indices(height, m, x.device)[:, None] * width + reflection_indices(width, m, x.device)
        order = cells.reshape(rows, m, columns, m).transpose(1, 2).flatten()
        tokens = self.qkv(x.reshape(batch, -1, channels).index_select(1, order))
        query, key, value = tokens.reshape(-1, m * m, 3, self.heads, self.head_size).permute(2, 0, 3, 1, 4).unbind(0)
        scores = query @ key.transpose(2, 3) * self.head_size**-0.5 + self.bias(self.offsets).permute(2, 0, 1)
        attention = scores.softmax(3)
        windows = (attention @ value).reshape(-1, columns, self.heads, m, m, self.head_size)
        padded = windows.permute(0, 3, 1, 4, 2, 5).reshape(batch, rows * m, columns * m, channels)
        return padded[:, :height, :width], attention.mean((0, 1))


class DMWA(nn.Module):
    def __init__(self, channels: int, windows: tuple[int, ...] = (3, 5, 7), heads: int = 2) -> None:
        super().__init__()
        self.branches = nn.ModuleList(WindowAttention(channels, window, heads) for window in windows)
        self.window_weights = nn.Linear(channels, len(windows), bias=False)
        self.gate = nn.Linear(channels * len(windows), len(windows))

    def forward(self, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        """From N×C×H×W, the fused features and one attention map for each window size."""
        alpha = self.window_weights(x.mean((2, 3))).softmax(1)  # eq. 3
        tokens = x.permute(0, 2, 3, 1)
        attended, maps = zip(*(branch(tokens) for branch in self.branches), strict=True)
        weights = self.gate(torch.cat(attended, 3)).sigmoid() * alpha[:, None, None]  # eq. 7
        fused = attended[0] * weights[..., :1]
        for index in range(1, len(attended)):
            fused = fused + attended[index] * weights[..., index : index + 1]  # eq. 8
        return fused.permute(0, 3, 1, 2), list(maps)


class NarrowDMWA(DMWA):
    """DMWA on half of the channels, between two pointwise convolutions."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels // 2)
        self.reduce, self.restore = conv(channels, channels // 2, relu=False), nn.Conv2d(channels // 2, channels, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        fused, maps = super().forward(self.reduce(x))
        return self.restore(fused), maps
