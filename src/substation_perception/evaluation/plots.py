"""The geometry of the report's plots. The template draws them as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ..core.arrays import Floats
from .judge import Judged

WIDTH, HEIGHT, TIMELINE_WIDTH = 380, 190, 860
MAX_POINTS = 200
COLOURS = ("#1f6fb2", "#d1581c", "#2e8b57", "#8e4fb0", "#a8842a", "#c23a6b", "#3a9aa8", "#6b6b6b")
TARGET, DROPPED = "target", "dropped"


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    lines: list[tuple[str, str, str]]
    """Name, colour and SVG points."""


@dataclass(frozen=True)
class Timeline:
    source: str
    ticks: list[tuple[float, str]]
    rows: list[tuple[str, str, list[tuple[float, float]]]]
    """Name, colour, and the start and width of each bar."""


def _ticks(top: float, length: float) -> tuple[float, list[tuple[float, str]]]:
    """A round limit above `top`, and round values with their places along `length`."""
    magnitude = 10 ** np.floor(np.log10(max(top, 1e-6) / 5))
    step = next(factor * magnitude for factor in (1, 2, 5, 10) if top / (factor * magnitude) <= 5.001)
    count = max(1, int(np.ceil(top / step - 1e-9)))
    return count * step, [(round(length * index / count, 1), f"{index * step:g}") for index in range(count + 1)]


def line_plot(title: str, x_label: str, y_label: str, series: dict[str, tuple[Floats, Floats]]) -> Plot:
    """y is a share, from 0 to 1."""
    right, x_ticks = _ticks(max(float(x.max()) for x, _ in series.values()), WIDTH)
    lines = []
    for index, (name, (x, y)) in enumerate(series.items()):
        points = " ".join(f"{a / right * WIDTH:.1f},{(1 - b) * HEIGHT:.1f}" for a, b in zip(x, y, strict=True))
        lines.append((name, COLOURS[index % len(COLOURS)], points))
    return Plot(title, x_label, y_label, x_ticks, _ticks(1, HEIGHT)[1], lines)


def distribution(title: str, unit: str, series: dict[str, list[float]]) -> list[Plot]:
    """The share of frames at or below each value; no plot if there are none."""
    shares = np.linspace(0, 1, MAX_POINTS)
    curves = {name: (np.quantile(values, shares), shares) for name, values in series.items() if values}
    return [line_plot(title, unit, "share of frames at or below", curves)] if curves else []


def timeline(frames: Sequence[Judged], tasks: Sequence[str]) -> Timeline:
    steps = np.diff([frame.stamp or 0.0 for frame in frames])
    usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.1
    # Time keeps running where the recording's clock jumps back.
    edges = np.concatenate([[0], np.append(np.where(steps > 0, steps, usual), usual).cumsum()])
    right, ticks = _ticks(edges[-1], TIMELINE_WIDTH)
    states = [{f"{alarm.label} alarm" for alarm in frame.alarms if alarm.active} for frame in frames]
    for state, frame in zip(states, frames, strict=True) if "wires" in tasks else ():
        state.add((frame.refusal or TARGET) if "wires" in frame.seconds else DROPPED)
    rows = []
    for name in sorted(set().union(*states), key=lambda name: (name != TARGET, name.endswith("alarm"), name)):
        bars = []
        for present, group in groupby(range(len(frames)), key=lambda index: name in states[index]):
            indices = list(group)
            start, stop = edges[[indices[0], indices[-1] + 1]] / right * TIMELINE_WIDTH
            bars += [(round(start, 1), round(max(stop - start, 1), 1))] * present
        colour = (
            COLOURS[2]
            if name == TARGET
            else "#c62828"
            if name.endswith("alarm")
            else COLOURS[7 if name == DROPPED else 4]
        )
        rows.append((name, colour, bars))
    return Timeline(frames[0].source, ticks, rows)
