"""What makes a place on a wire fit for the clamp."""

from typing import Literal

from pydantic import Field, model_validator

from ..core.settings import Settings

Vector = tuple[float, float, float]
NOT_SET: Vector = (0.0, 0.0, 0.0)


class GroundingSettings(Settings):
    attach_to: Literal["healthy", "damaged"] = Field(
        default="healthy", description="`damaged` puts the target on a damaged or stripped section itself."
    )
    damage_margin: float = Field(default=0.15, ge=0, le=5, description="Least distance from damage, in metres.")
    end_margin: float = Field(
        default=0.08, ge=0, le=5, description="Least distance from a wire's end, a crossing or an occlusion, in metres."
    )
    min_wire_score: float = Field(
        default=0.88, ge=0, le=1, description="Lowest score of a wire that may hold the target."
    )
    min_diameter: float = Field(default=0.005, ge=0, le=1, description="Thinnest wire that the jaw grips, in metres.")
    max_diameter: float = Field(default=0.045, gt=0, le=1, description="Thickest wire that the jaw takes, in metres.")
    min_distance: float = Field(default=0.3, ge=0, le=50, description="Nearest target from the camera, in metres.")
    max_distance: float = Field(default=3.0, gt=0, le=50, description="Farthest target from the camera, in metres.")
    clamp_radius: float = Field(
        default=0.05, gt=0, le=1, description="Free space needed around the clamp and its approach, in metres."
    )
    approach_length: float = Field(
        default=0.25, gt=0, le=3, description="Distance from the pre-approach position to the wire, in metres."
    )
    approach_direction: Vector = Field(
        default=NOT_SET, description="The rod's preferred travel in the result's frame. Zeros: from the camera."
    )
    region_min: Vector = Field(
        default=NOT_SET, description="Lowest corner of a box in the result's frame that must hold the target."
    )
    region_max: Vector = Field(default=NOT_SET, description="Its highest corner. Both all zeros: anywhere.")
    max_fit_sigma: float = Field(
        default=0.004, gt=0, le=1, description="Largest sigma of a target without calibration uncertainty, in metres."
    )
    max_sigma: float = Field(default=0.03, gt=0, le=1, description="Largest sigma of a target in all, in metres.")
    depth_scale_sigma: float = Field(
        default=0.008, ge=0, le=0.5, description="Standard deviation of the depth's scale, as a share of the depth."
    )
    mount_sigma: float = Field(
        default=0.002, ge=0, le=1, description="Standard deviation of the camera's mounted position, in metres."
    )
    mount_angle_sigma: float = Field(
        default=0.002, ge=0, le=0.5, description="Standard deviation of the camera's mounted angle, in radians."
    )
    max_sway: float = Field(
        default=0.01, gt=0, le=1, description="Farthest that a wire may move within a second, in metres."
    )
    settle_frames: int = Field(default=5, ge=1, le=300, description="Steady frames after which a target is settled.")
    target_lifetime: float = Field(
        default=1.0, gt=0, le=3600, description="Seconds from an image's stamp until its target expires."
    )
    damage_memory: float = Field(
        default=600.0, ge=0, le=86400, description="Seconds for which damage out of sight keeps its keep-out."
    )

    @model_validator(mode="after")
    def _ranges_are_in_order(self) -> "GroundingSettings":
        if self.min_diameter >= self.max_diameter or self.min_distance >= self.max_distance:
            raise ValueError("min_diameter and min_distance must be less than max_diameter and max_distance")
        if self.has_region and any(low >= high for low, high in zip(self.region_min, self.region_max, strict=True)):
            raise ValueError("region_min must be less than region_max along x, y and z")
        return self

    @property
    def has_region(self) -> bool:
        return any(self.region_min) or any(self.region_max)
