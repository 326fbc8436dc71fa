"""`report.html`: one file that opens offline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from . import plots
from .gallery import MAX_FINDINGS, WORST_KEPT
from .gates import look_up
from .metrics import Figures
from .runner import Evaluated

HEADLINE = (
    ("Frames", "frames", "{:.0f}"),
    ("Wire IoU", "wires.iou", "{:.3f}"),
    ("Wire mask mAP50", "wires.masks.map50", "{:.3f}"),
    ("Damage mAP50", "damage.map50", "{:.3f}"),
    ("Damage mAP50-95", "damage.map50_95", "{:.3f}"),
    ("Damage F1", "damage.f1", "{:.3f}"),
    ("Damage mask mAP50", "damage.masks.map50", "{:.3f}"),
    ("Hazard mAP50", "hazards.map50", "{:.3f}"),
    ("Hazard mAP50-95", "hazards.map50_95", "{:.3f}"),
    ("Hazard F1", "hazards.f1", "{:.3f}"),
    ("Hazard-free frames flagged", "hazards.clean_images_flagged", "{:.1%}"),
    ("Frames with a target", "target.answered_share", "{:.1%}"),
    ("Position error, median", "target.position_error_mm.median", "{:.1f} mm"),
    ("Position error, 95th percentile", "target.position_error_mm.p95", "{:.1f} mm"),
    ("Position error, largest", "target.position_error_mm.max", "{:.1f} mm"),
    ("Direction error, 95th percentile", "target.direction_error_deg.p95", "{:.2f}°"),
    ("Errors within three sigmas", "target.sigma_coverage", "{:.1%}"),
    ("Target's step between frames, 95th percentile", "target.step_mm.p95", "{:.1f} mm"),
    ("Switches between wires", "target.wire_switches", "{:.0f}"),
    ("Alarms raised", "alarms.raised", "{:.0f}"),
    ("Time to alarm, median", "alarms.time_to_alarm_s.median", "{:.2f} s"),
    ("Hazard episodes missed", "alarms.missed_episodes", "{:.0f}"),
    ("False alarms per hour", "alarms.false_alarms_per_hour", "{:.1f}"),
    ("Wire latency, median", "timing.wires.latency_ms.median", "{:.0f} ms"),
    ("Wire latency, 99th percentile", "timing.wires.latency_ms.p99", "{:.0f} ms"),
    ("Frames dropped by the wire task", "timing.wires.dropped_frames", "{:.0f}"),
    ("Hazard latency, median", "timing.hazards.latency_ms.median", "{:.0f} ms"),
    ("Frames dropped by the hazard task", "timing.hazards.dropped_frames", "{:.0f}"),
)
CLASS_COLUMNS = ("truths", "threshold", "precision", "recall", "f1", "ap50", "ap50_95")
Table = tuple[list[str], list[list[str]]]


def columns_of(metrics: Figures) -> dict[str, Figures]:
    """Each model under each condition."""
    models = {"A": metrics, "B": metrics["comparison"]} if "comparison" in metrics else {"": metrics}
    return {
        f"{name} {condition}".strip(): figures.get("relight", {}).get(condition, figures)
        for condition in ("as recorded", *metrics.get("relight", ()))
        for name, figures in models.items()
    }


def headline(columns: dict[str, Figures]) -> Table:
    rows = []
    for label, key, form in HEADLINE:
        values = [look_up(figures, key) for figures in columns.values()]
        if any(value is not None for value in values):
            rows.append([label, *("–" if value is None else form.format(value) for value in values)])
    return ["", *columns], rows


def _kinds(figures: Figures) -> dict[str, Figures]:
    damage = figures.get("damage", {})
    kinds = {"hazard": figures.get("hazards"), "damage": damage, "damage mask": damage.get("masks")}
    return {
        name: kind["classes"]
        for name, kind in (kinds | {"wire mask": figures.get("wires", {}).get("masks")}).items()
        if kind and "classes" in kind
    }


def _classes(columns: dict[str, Figures]) -> Table:
    rows = [
        [
            f"{name} ({kind})",
            *[column] * (len(columns) > 1),
            *(f"{round(values[key], 3):g}" if key in values else "–" for key in CLASS_COLUMNS),
        ]
        for column, figures in columns.items()
        for kind, classes in _kinds(figures).items()
        for name, values in classes.items()
    ]
    titles = ["In truth", "Threshold", "Precision", "Recall", "F1", "AP50", "AP50-95"]
    return ["Class", *["Run"] * (len(columns) > 1), *titles], sorted(rows, key=lambda row: row[0].split(" (")[::-1])


def _plots(metrics: Figures, runs: dict[str, list[Evaluated]]) -> list[plots.Plot]:
    drawn = []
    for kind, classes in _kinds(metrics).items():
        curves = {
            name: values["precision_by_recall"] for name, values in classes.items() if "precision_by_recall" in values
        }
        if curves:
            series = {name: (np.linspace(0, 1, len(curve)), np.array(curve)) for name, curve in curves.items()}
            drawn.append(plots.line_plot(f"Precision and recall: {kind}", "recall", "precision", series))
    frames = {name: [frame for each in run for frame in each.frames] for name, run in runs.items()}
    errors = {name: [frame.error for frame in judged if frame.error] for name, judged in frames.items()}
    drawn += plots.distribution(
        "Position error", "mm", {n: [e.distance * 1000 for e in es] for n, es in errors.items()}
    )
    drawn += plots.distribution("Direction error", "degrees", {n: [e.angle for e in es] for n, es in errors.items()})
    first = next(iter(frames.values()))
    times = {task: [f.seconds[task] * 1000 for f in first if task in f.seconds] for task in ("wires", "hazards")}
    return drawn + plots.distribution("Latency", "ms", times)


def write_report(path: Path, metrics: Figures, runs: dict[str, list[Evaluated]], tasks: Sequence[str]) -> None:
    """The first of `runs` supplies the timelines and the pictures."""
    main, columns = next(iter(runs.values())), columns_of(metrics)
    findings = sorted(
        (finding for each in main for finding in each.gallery.findings), key=lambda finding: -finding.score
    )
    refusals = metrics.get("target", {}).get("refusals", {})
    content: dict[str, Any] = {
        "metrics": metrics,
        "headline": headline(columns),
        "classes": _classes(columns),
        "lighting": headline(
            {name.replace("_", " "): figures for name, figures in metrics.get("lighting", {}).items()}
        ),
        "refusals": (["Refusal", "Frames"], [[code, count] for code, count in refusals.items()]),
        "plots": _plots(metrics, runs),
        "timelines": [plots.timeline(each.frames, tasks) for each in main if each.is_sequence and each.frames],
        "findings": findings[:MAX_FINDINGS],
        "unlisted": len(findings[MAX_FINDINGS:]) + sum(each.gallery.unlisted for each in main),
        "worst": sorted((bad for each in main for bad in each.gallery.worst), key=lambda bad: -bad.badness)[
            :WORST_KEPT
        ],
        "starts": {each.frames[0].source: each.frames[0].stamp for each in main if each.frames},
        "size": plots,
    }
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(template).render(content)
    path.write_text(page, encoding="utf-8", errors="replace")
