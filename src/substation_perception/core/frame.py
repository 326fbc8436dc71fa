"""One colour image with everything that was measured along with it."""

from dataclasses import dataclass

from .arrays import Floats, Image
from .camera import Camera
from .refusal import Refusal


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: Image
    depth: Floats | None = None
    """H×W float32 metres along z, aligned with `rgb`; NaN where unmeasured."""
    points: Floats | None = None
    """N×3 metres in the colour camera's optical frame; stands in for `depth`."""
    camera: Camera | None = None
    stamp_ns: int | None = None
    frame_id: str = ""
    """The colour camera's optical frame."""
    source: str = ""
    lux: float | None = None
    """A light meter's reading, if there is one."""
    fixed_frame: str = ""
    """The frame that results are given in; empty means `frame_id`."""
    camera_to_fixed: Floats | None = None
    """4×4 matrix that takes points from `frame_id` to `fixed_frame` at `stamp`."""
    no_3d: Refusal | None = None
    """Why depth, calibration or the transform could not be supplied. 2D results go on."""
    cannot_see: str | None = None
    """Why the image must not be trusted though it may look fine, such as a frozen stream."""

    @property
    def stamp(self) -> float | None:
        """In seconds."""
        return None if self.stamp_ns is None else self.stamp_ns / 1e9
