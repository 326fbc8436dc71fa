"""Thresholds on metrics, for a user's CI."""

import operator
import re
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from .metrics import Figures

COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def look_up(figures: Figures, key: str) -> float | None:
    """The number at a dotted path such as `wires.iou`."""
    value: Any = figures
    for name in key.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, int | float) else None


@dataclass(frozen=True)
class Gate:
    key: str
    comparison: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Gate":
        match = re.fullmatch(r"\s*([^<>=]+?)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*", text)
        if match is None:
            raise InputError(
                f"--require {text}: expected a metric, a comparison and a number, such as 'wires.iou>=0.7'"
            )
        return cls(match[1], match[2], float(match[3]))

    def check(self, figures: Figures) -> Figures:
        """A metric that was not measured fails."""
        value = look_up(figures, self.key)
        passed = value is not None and COMPARISONS[self.comparison](value, self.limit)
        return {"require": f"{self.key}{self.comparison}{self.limit:g}", "value": value, "passed": passed}
