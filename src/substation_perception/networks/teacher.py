"""The small vision transformer of "DINOv2: Learning Robust Visual Features without Supervision", for distillation."""

import cv2
import torch
from torch import Tensor
from torch.nn import functional

from ..core.arrays import Image
from ..lighting.normalization import standardize
from .published import published_weights

PRETRAINED = "facebook/dinov2-small"
PATCH_PIXELS, TRAINED_PATCHES, LAYERS, HEAD_WIDTH = 14, 37, 12, 64
LONGEST_PATCHES = 26


class Teacher:
    def __init__(self, device: torch.device) -> None:
        weights = published_weights(PRETRAINED, "set `distillation` to 0 instead")
        self._weights, self._device = {name: value.to(device) for name, value in weights.items()}, device

    def features(self, rgb: Image) -> Tensor:
        """h×w×384, for a grid of patches that spans the image."""
        weights, stem = self._weights, "embeddings.patch_embeddings.projection"
        rows, columns = (max(2, round(side * LONGEST_PATCHES / max(rgb.shape[:2]))) for side in rgb.shape[:2])
        fitted = cv2.resize(rgb, (columns * PATCH_PIXELS, rows * PATCH_PIXELS), interpolation=cv2.INTER_AREA)
        image = torch.from_numpy(standardize(fitted)).to(self._device).permute(2, 0, 1)[None]
        places = weights["embeddings.position_embeddings"]
        grid = places[:, 1:].unflatten(1, (TRAINED_PATCHES, -1)).permute(0, 3, 1, 2)
        patches = functional.conv2d(image, weights[f"{stem}.weight"], weights[f"{stem}.bias"], PATCH_PIXELS)
        patches = patches + functional.interpolate(grid, (rows, columns), mode="bicubic")
        x = torch.cat([weights["embeddings.cls_token"] + places[:, :1], patches.flatten(2).transpose(1, 2)], 1)
        for layer in range(LAYERS):
            x = self._layer(x, f"encoder.layer.{layer}")
        return self._norm(x, "layernorm")[0, 1:].unflatten(0, (rows, columns)).float().cpu()

    def _layer(self, x: Tensor, name: str) -> Tensor:
        y = self._norm(x, f"{name}.norm1")
        query, key, value = (
            self._linear(y, f"{name}.attention.attention.{part}").unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        y = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        x = x + self._linear(y, f"{name}.attention.output.dense") * self._weights[f"{name}.layer_scale1.lambda1"]
        y = functional.gelu(self._linear(self._norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return x + self._linear(y, f"{name}.mlp.fc2") * self._weights[f"{name}.layer_scale2.lambda1"]

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return functional.layer_norm(x, x.shape[-1:], weight, bias, 1e-6)
