"""What a scene is made of. The world's frame is the optical frame of a camera that has not moved."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..core.arrays import Floats, Image
from ..core.camera import Camera

Material = Literal["stranded", "rope", "insulated", "beam", "porcelain", "bark", "metal", "crimped", "plastic"]


def default_camera(width: int = 640, height: int = 480) -> Camera:
    focal = 600.0 * max(width, height) / 640
    return Camera(width, height, focal, focal, width / 2, height / 2)


@dataclass(frozen=True)
class Flaw:
    label: str
    along: float
    """Arc length of its middle."""
    extent: float
    seed: int


@dataclass(frozen=True, eq=False)
class Rod:
    """A wire, or a long thing that is not one."""

    axis: Floats
    radius: float
    material: Material
    colour: Floats
    seed: int
    flaws: tuple[Flaw, ...] = ()
    profile: Floats | None = None
    """The radius at each point of the axis, as a share of `radius`."""

    @property
    def is_wire(self) -> bool:
        return self.material in ("stranded", "rope", "insulated")

    @property
    def radii(self) -> Floats:
        return self.radius * (np.ones(len(self.axis)) if self.profile is None else self.profile)


@dataclass(frozen=True, eq=False)
class World:
    camera: Camera
    backdrop: Image
    """What `camera` sees of a wall that faces it."""
    wall: float
    """The wall's distance."""
    rods: list[Rod] = field(default_factory=list)
    sun: float = 0.5
    """The light's angle from the line of sight, in radians."""
    softness: float = 0.5
    """The lens's blur, as a Gaussian σ in pixels."""
