"""The nodes' own parameters, and the topics that they listen to. Free of ROS, for the docs and the player."""

from typing import Literal

from pydantic import Field

from ..core.settings import Settings
from .pairing import Role

INPUT_TOPICS: dict[Role, str] = {
    "color": "color/image",
    "color_info": "color/camera_info",
    "depth": "depth/image",
    "depth_info": "depth/camera_info",
    "points": "points",
    "illuminance": "illuminance",
    "tf": "/tf",
    "tf_static": "/tf_static",
}


class StartSettings(Settings):
    """Fixed when the node starts."""

    camera: str = Field(default="generic", description="A profile's name or file: it sets topics and other defaults.")
    autostart: bool = Field(default=True, description="Configure and activate without a lifecycle manager.")


class ModelSettings(Settings):
    """Read when the node is configured."""

    model: str = Field(default="", description="A model folder. Empty: the shipped one.")
    device: Literal["cpu", "cuda"] = Field(default="cpu", description="Where the network runs.")
    threads: int = Field(default=0, ge=0, le=256, description="For the network. 0: up to 4 for wires, 1 for hazards.")
    lux_calibration: str = Field(default="", description="A file from `substation calibrate`.")


class WireNodeSettings(Settings):
    min_score: float = Field(default=0.0, ge=0, le=1, description="Lowest score of reported damage. 0: the model's.")
    max_rate: float = Field(default=0.0, ge=0, le=1000, description="Most frames in a second. 0: no limit.")
    target_frame: str = Field(
        default="",
        description="The target's TF frame. Empty: `grounding_target`, after any namespace but `substation`.",
    )


class HazardNodeSettings(Settings):
    min_score: float = Field(default=0.0, ge=0, le=1, description="Lowest score of a hazard. 0: the model's.")
    max_rate: float = Field(default=5.0, ge=0, le=1000, description="Most frames in a second. 0: no limit.")
