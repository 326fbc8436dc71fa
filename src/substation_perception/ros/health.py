"""How the input and the node are doing, for `/diagnostics`."""

import math
import time
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ..core.result import Result
from ..io.fields import Fields
from ..io.messages import Message
from ..io.pairing import Pairer, Role
from .inputs import Inputs

OK, WARN, ERROR = b"\x00", b"\x01", b"\x02"
WINDOW = QUIET_SECONDS = 3.0
WATCHED: tuple[Role, ...] = ("color", "depth", "points", "color_info")
FROZEN_SECONDS, FROZEN_FRAMES = 2.0, 3


def _recent() -> deque[float]:
    return deque(maxlen=200)


def _rate(times: deque[float], now: float) -> str:
    recent = [when for when in list(times) if now - when < WINDOW]
    return f"{(len(recent) - 1) / (recent[-1] - recent[0]) if len(recent) > 1 else 0:.1f}"


@dataclass
class Health:
    arrivals: dict[Role, deque[float]] = field(default_factory=lambda: {r: _recent() for r in WATCHED})
    outputs: deque[float] = field(default_factory=_recent)
    latencies: deque[float] = field(default_factory=_recent)
    """From an image's arrival to its results."""
    age: float | None = None
    """Of the last image when its results were ready, by the node's clock."""
    unusable: int = 0
    fault: str = ""
    fault_time: float = -math.inf
    last: Result | None = None
    silent: bool = False

    def status(self, now: float, skew: float | None, dropped: int) -> tuple[bytes, str, dict[str, str]]:
        """The level, a summary, and the values."""
        result, latencies = self.last, list(self.latencies)
        values = {f"{role}_rate_hz": _rate(times, now) for role, times in self.arrivals.items()}
        values |= {
            "output_rate_hz": _rate(self.outputs, now),
            "skew_ms": "" if skew is None else f"{skew * 1000:.1f}",
            "dropped_frames": str(dropped),
            "unusable_frames": str(self.unusable),
            "last_fault": self.fault,
            "latency_ms": f"{np.median(latencies) * 1000:.1f}" if latencies else "",
            "latency_max_ms": f"{max(latencies) * 1000:.1f}" if latencies else "",
            "stamp_age_ms": "" if self.age is None else f"{self.age * 1000:.1f}",
        }
        if result and result.lighting:
            light = result.lighting
            values |= {"lux": f"{light.lux:.0f}", "lux_source": "meter" if light.measured else "estimate"}
            values |= {"lighting_range": light.range, "enhanced": str(light.enhanced).lower()}
        refusal = result.refusal if result else None
        values["refusal"] = "STALE_INPUT" if self.silent else refusal.code.value if refusal else ""
        if self.silent:
            return ERROR, "No usable image arrives.", values
        if result and result.cannot_see:
            return ERROR, result.cannot_see, values
        if now - self.fault_time < WINDOW:
            return WARN, self.fault, values
        if refusal:
            return WARN, refusal.message, values
        return OK, "Running." if result else "Waiting for the first image.", values


def diagnose(health: Health, inputs: Inputs, pairer: Pairer) -> tuple[Fields, str]:
    """A DiagnosticStatus, and the part of its message that explains an input's silence."""
    now = time.monotonic()
    level, summary, values = health.status(now, pairer.skew, pairer.dropped)
    quiet = {role for role, times in health.arrivals.items() if not times or now - times[-1] > QUIET_SECONDS}
    colors, explanation = health.arrivals["color"], ""
    if health.silent:
        explanation = health.fault if colors and health.fault_time >= colors[-1] else inputs.explain_silence("color")
    elif values["refusal"] and "color" not in quiet and not pairer.settings.triggered:
        if quiet >= {"depth", "points"}:
            explanation = inputs.explain_silence("depth")
        elif not health.arrivals["color_info"]:
            explanation = inputs.explain_silence("color_info")
    return {
        "level": level,
        "message": f"{summary} {explanation}".strip(),
        "hardware_id": inputs.names["color"],
        "values": [{"key": key, "value": value} for key, value in values.items()],
    }, explanation


class FreezeWatch:
    """A real sensor's noise never repeats, so a stream of identical images is a stuck driver."""

    def __init__(self) -> None:
        self._data: object = None
        self._since, self._count = 0.0, 0

    def is_frozen(self, image: Message, arrival: float) -> bool:
        if image.data != self._data:
            self._data, self._since, self._count = image.data, arrival, 0
        self._count += 1
        return self._count >= FROZEN_FRAMES and arrival - self._since >= FROZEN_SECONDS
