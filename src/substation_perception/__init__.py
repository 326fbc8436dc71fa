"""Wires, their damage, grounding poses and hazards from colour, depth and point clouds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .core.camera import Camera
    from .core.errors import InputError, ModelError, PerceptionError
    from .core.frame import Frame
    from .core.refusal import RefusalCode
    from .core.result import Result
    from .pipeline import Inspector, locate
    from .wires.settings import GroundingSettings

__version__ = "0.1.0"
__all__ = [
    "Camera",
    "Frame",
    "GroundingSettings",
    "InputError",
    "Inspector",
    "ModelError",
    "PerceptionError",
    "RefusalCode",
    "Result",
    "locate",
]
_MODULES = ("core.errors", "core.refusal", "pipeline")


def __getattr__(name: str) -> Any:
    """Import on first use, so that `substation --help` does not wait for NumPy and OpenCV."""
    if name in __all__:
        for module in (import_module(f".{module}", __name__) for module in _MODULES):
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
