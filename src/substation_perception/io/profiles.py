"""Camera profiles: a driver's topics, and the settings that its output needs."""

from pathlib import Path
from typing import Any

from pydantic import Field

from ..core.resources import shipped_or_own
from ..core.settings import Settings, read_yaml
from ..hazards.alarms import AlarmSettings
from ..wires.settings import GroundingSettings


class StreamSettings(Settings):
    fixed_frame: str = Field(default="", description="The frame of all 3D results. Empty: the colour camera's.")
    depth_scale: float = Field(
        default=0.0, ge=0, le=1000, description="Metres for each unit of depth. 0: mm for 16UC1, m for 32FC1."
    )
    points_scale: float = Field(default=1.0, gt=0, le=1000, description="Metres for each unit of a cloud.")
    max_skew: float = Field(
        default=0.025, ge=0, le=60, description="Most seconds between the stamps of a colour image and its depth."
    )
    max_wait: float = Field(
        default=0.25, ge=0, le=60, description="Seconds that a live image waits for its depth and its transform."
    )
    silence_timeout: float = Field(
        default=2.0, ge=0, le=86400, description="Seconds without an image after which the camera is silent. 0: never."
    )
    triggered: bool = Field(default=False, description="The camera captures on demand; each depth serves one image.")
    extrinsics_in_camera_info: bool = Field(
        default=False, description="Without TF, read the depth sensor's pose from R and P, as Mech-Eye writes it."
    )


class Topics(Settings):
    """Absolute names. An empty one is found by type and name in a bag, and keeps its default name in a node."""

    color: str = ""
    color_info: str = ""
    depth: str = ""
    depth_info: str = ""
    points: str = ""
    illuminance: str = ""


class Profile(Settings):
    topics: Topics = Topics()
    stream: StreamSettings = StreamSettings()
    grounding: GroundingSettings = GroundingSettings()
    alarms: AlarmSettings = AlarmSettings()


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    both = [key for key in changes if isinstance(base.get(key), dict) and isinstance(changes[key], dict)]
    return base | changes | {key: base[key] | changes[key] for key in both}


def read_profile(name: str, changes: Path | None = None) -> Profile:
    """A shipped profile by its name, or a file. `changes` is a file of the same form that is laid over it."""
    path = shipped_or_own("cameras", name, "camera profile")
    content = read_yaml(path)
    profile = Profile.parse(content, str(path))
    return Profile.parse(_merged(content, read_yaml(changes)), str(changes)) if changes else profile
