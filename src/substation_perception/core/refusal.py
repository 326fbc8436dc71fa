"""Why there is no grounding target."""

from dataclasses import dataclass
from enum import Enum


class RefusalCode(str, Enum):
    NO_WIRE = "NO_WIRE"
    NO_DEPTH = "NO_DEPTH"
    NO_CALIBRATION = "NO_CALIBRATION"
    NO_TRANSFORM = "NO_TRANSFORM"
    TOO_THIN = "TOO_THIN"
    TOO_THICK = "TOO_THICK"
    OUT_OF_RANGE = "OUT_OF_RANGE"
    NO_CLEARANCE = "NO_CLEARANCE"
    ONLY_DAMAGED = "ONLY_DAMAGED"
    ONLY_INSULATED = "ONLY_INSULATED"
    NO_DAMAGE = "NO_DAMAGE"
    SWAYING = "SWAYING"
    TOO_UNCERTAIN = "TOO_UNCERTAIN"
    CANNOT_SEE = "CANNOT_SEE"
    STALE_INPUT = "STALE_INPUT"
    AMBIGUOUS = "AMBIGUOUS"


@dataclass(frozen=True)
class Refusal:
    """A code for programs and a sentence for people."""

    code: RefusalCode
    message: str
