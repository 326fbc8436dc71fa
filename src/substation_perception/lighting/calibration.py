"""A camera's own curve from mean V to lux: fitting it, and its file."""

from pathlib import Path

import numpy as np
import yaml
from pydantic import Field, model_validator

from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.settings import Settings, read_yaml
from .lux import Curve

CALIBRATION_FORMAT = 1
MIN_READINGS, MIN_VALUE_SPAN = 3, 10.0


class Calibration(Settings):
    format: int
    curve: Curve = Field(min_length=2)

    @model_validator(mode="after")
    def _is_usable(self) -> "Calibration":
        if self.format != CALIBRATION_FORMAT:
            raise ValueError(f"it has format {self.format}, and this release reads format {CALIBRATION_FORMAT}")
        if (np.diff(self.curve, axis=0) <= 0).any() or self.curve[0][1] <= 0:
            raise ValueError("`curve` must list rising pairs of mean V and positive lux")
        return self


def read_curve(path: Path) -> Curve:
    return Calibration.parse(read_yaml(path), str(path)).curve


def curve_text(curve: Curve) -> str:
    content = {"format": CALIBRATION_FORMAT, "curve": [[float(value), float(lux)] for value, lux in curve]}
    return "# Mean V (0 to 255) and lux.\n" + yaml.safe_dump(content, default_flow_style=None, sort_keys=False)


def fit_curve(values: Floats, lux: Floats) -> Curve:
    """The rising curve nearest to the readings in log lux: neighbours that contradict each other are pooled."""
    if len(values) < MIN_READINGS:
        raise InputError(f"a curve needs at least {MIN_READINGS} readings, and there are {len(values)}")
    pools: list[Floats] = []
    for index in np.argsort(values):
        pools.append(np.array([values[index], np.log(lux[index]), 1.0]))
        while len(pools) > 1 and (pools[-1][:2] / pools[-1][2] <= pools[-2][:2] / pools[-2][2] + 1e-6).any():
            pools[-2:] = [pools[-2] + pools[-1]]
    curve = tuple((value / count, float(np.exp(log_lux / count))) for value, log_lux, count in pools)
    if curve[-1][0] - curve[0][0] < MIN_VALUE_SPAN:
        raise InputError("the images do not get brighter with the readings: switch off the camera's auto-exposure")
    return curve
