"""Pretrained backbones, which are the product's only downloads."""

import os

from safetensors.torch import load_file
from torch import Tensor

from ..core.errors import ModelError


def published_weights(name: str, remedy: str) -> dict[str, Tensor]:
    """`remedy` tells a user who cannot download it how to do without."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except Exception as error:  # The hub's client raises those of its HTTP library too.
        raise ModelError(f"cannot download the backbone {name} ({type(error).__name__}): {remedy}") from None
