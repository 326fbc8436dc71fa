"""From judged frames to the figures of `metrics.json`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from ..core.geometry import lengths
from ..lighting.lux import RANGES
from .judge import Judged, Pairing, Thresholds
from .overlap import ClassScore, class_scores

Figures = dict[str, Any]
Recording = Sequence[Judged]


def spread(values: Iterable[float], scale: float = 1.0) -> Figures | None:
    scaled = np.fromiter(values, float) * scale
    if not len(scaled):
        return None
    return dict(zip(("median", "p95", "p99", "max"), np.percentile(scaled, (50, 95, 99, 100)).tolist(), strict=True))


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _rates(right: int, found: int, truths: int) -> Figures:
    return {
        "precision": right / found if found else None,
        "recall": right / truths if truths else None,
        "f1": 2 * right / (found + truths) if found + truths else None,
    }


@lru_cache(maxsize=4)  # One for each kind: a recording in one light is scored twice in a row.
def _scores(pairings: tuple[Pairing, ...], classes: tuple[str, ...], masks: bool) -> dict[str, ClassScore]:
    return class_scores([p.truth for p in pairings], [p.found for p in pairings], classes, masks)


def _detection(frames: Recording, kind: str, thresholds: dict[str, float], curves: bool) -> Figures:
    pairings = tuple(frame.pairings[kind] for frame in frames if kind in frame.pairings)
    if not pairings:
        return {}
    scores = _scores(pairings, tuple(thresholds), "masks" in kind)
    reported = [[hit.label for hit in p.found if hit.score >= thresholds[hit.label]] for p in pairings]
    counts, classes = {name: score.counts(thresholds[name]) for name, score in scores.items()}, {}
    for name, score in scores.items():
        showing = [
            name in hits for p, hits in zip(pairings, reported, strict=True) if any(t.label == name for t in p.truth)
        ]
        classes[name] = {"ap50": score.ap50, "ap50_95": score.ap50_95, **_rates(*counts[name], score.truths)}
        classes[name] |= {"truths": score.truths, "threshold": thresholds[name], "images_flagged": _mean(showing)}
        if curves:
            classes[name]["precision_by_recall"] = score.precision.round(3).tolist()
    return {
        "map50": _mean(score.ap50 for score in scores.values()),
        "map50_95": _mean(score.ap50_95 for score in scores.values()),
        **_rates(
            sum(right for right, _ in counts.values()), sum(map(len, reported)), sum(len(p.truth) for p in pairings)
        ),
        "images_flagged": _mean(bool(hits) for p, hits in zip(pairings, reported, strict=True) if p.truth),
        "clean_images_flagged": _mean(bool(hits) for p, hits in zip(pairings, reported, strict=True) if not p.truth),
        "classes": classes,
    }


def _targets(frames: Recording) -> Figures:
    frames = [frame for frame in frames if "wires" in frame.seconds]
    errors = [(frame.error, frame.sigma) for frame in frames if frame.error and frame.sigma is not None]
    return {
        "answered_share": _mean(frame.position is not None for frame in frames),
        "refusals": dict(Counter(frame.refusal for frame in frames if frame.refusal).most_common()),
        "position_error_mm": spread((error.distance for error, _ in errors), 1000),
        "direction_error_deg": spread(error.angle for error, _ in errors),
        "sigma_coverage": _mean(error.distance <= 3 * sigma for error, sigma in errors),
        "within_8mm_3deg": _mean(
            bool(frame.error and frame.error.distance <= 0.008 and frame.error.angle <= 3)
            for frame in frames
            if frame.has_3d_truth
        ),
    }


def _per_frame(frames: Recording, thresholds: Thresholds, curves: bool) -> Figures:
    damage = thresholds.get("damage", {})
    damage_masks = _detection(frames, "damage masks", damage, False)
    return {
        "frames": len(frames),
        "hazards": _detection(frames, "hazards", thresholds.get("hazards", {}), curves),
        "damage": _detection(frames, "damage", damage, curves)
        | {"masks": damage_masks | {"iou": _mean(frame.damage_iou for frame in frames)}},
        "wires": {
            "iou": _mean(frame.wire_iou for frame in frames),
            "masks": _detection(frames, "wires masks", {"wire": 0.0}, curves),
        },
        "target": _targets(frames),
    }


def _steadiness(sequences: Sequence[Recording]) -> Figures:
    steps, switches = [], 0
    for frames in sequences:
        answers = [(frame.wire_id, frame.position) for frame in frames if frame.position is not None]
        steps += [float(lengths(b - a)) for (first, a), (second, b) in pairwise(answers) if first == second]
        switches += sum(first != second for (first, _), (second, _) in pairwise(answers))
    return {"step_mm": spread(steps, 1000), "wire_switches": switches if steps or switches else None}


def _alarms(sequences: Sequence[Recording], classes: Iterable[str]) -> Figures:
    """An episode is a run of labelled frames that show a class. An alarm is false if none of its labelled frames do."""
    delays: dict[str, list[float | None]] = {}
    false: Counter[str] = Counter()
    raised, hours = 0, 0.0
    for everything in sequences:
        frames = [
            (frame.stamp, frame) for frame in everything if "hazards" in frame.seconds and frame.stamp is not None
        ]
        raised += len({alarm.id for _, frame in frames for alarm in frame.alarms})
        labelled = [(stamp, frame) for stamp, frame in frames if "hazards" in frame.pairings]
        hours += sum(max(0, b - a) for (a, _), (b, _) in pairwise(labelled)) / 3600
        for name in classes:
            shown = [(stamp, f, any(box.label == name for box in f.pairings["hazards"].truth)) for stamp, f in labelled]
            active = {stamp: [a for a in f.alarms if a.label == name and a.active] for stamp, f in frames}
            for present, group in groupby(shown, key=lambda entry: entry[2]):
                stamps = [stamp for stamp, _, _ in group]
                if present:
                    first = min(
                        (t for t, alarms in active.items() if alarms and stamps[0] <= t <= stamps[-1]), default=None
                    )
                    delays.setdefault(name, []).append(None if first is None else first - stamps[0])
            checked = {alarm.id for stamp, frame, _ in shown if name in frame.labelled for alarm in active[stamp]}
            false[name] += len(
                checked - {alarm.id for stamp, _, present in shown if present for alarm in active[stamp]}
            )

    def figures(times: list[float | None], wrong: int) -> Figures:
        return {
            "time_to_alarm_s": spread(time for time in times if time is not None),
            "episodes": len(times) if hours else None,
            "missed_episodes": times.count(None) if hours else None,
            "false_alarms_per_hour": wrong / hours if hours else None,
        }

    if not any("hazards" in frame.seconds for frames in sequences for frame in frames):
        return {}
    by_class = {name: figures(delays.get(name, []), false[name]) for name in classes}
    overall = figures([time for times in delays.values() for time in times], false.total())
    return {"raised": raised, "labelled_hours": hours or None, **overall, "classes": by_class}


def pruned(figures: Figures) -> Figures:
    """Without what does not apply, and rounded."""
    kept = {key: pruned(value) if isinstance(value, dict) else value for key, value in figures.items()}
    return {k: round(v, 5) if isinstance(v, float) else v for k, v in kept.items() if v is not None and v != {}}


def summarize(inputs: Sequence[tuple[Recording, bool]], thresholds: Thresholds) -> Figures:
    """`inputs` holds each input's frames, and whether they are a sequence."""
    frames = [frame for recording, _ in inputs for frame in recording]
    sequences = [recording for recording, is_sequence in inputs if is_sequence]
    figures = _per_frame(frames, thresholds, curves=True)
    figures["target"] |= _steadiness(sequences)
    by_light = {name: [frame for frame in frames if frame.light_range == name] for name in RANGES}
    figures["alarms"] = _alarms(sequences, thresholds.get("hazards", {}))
    figures["lighting"] = {
        name: _per_frame(part, thresholds, curves=False)
        | {
            "alarms": _alarms(
                [[f for f in recording if f.light_range == name] for recording in sequences],
                thresholds.get("hazards", {}),
            )
        }
        for name, part in by_light.items()
        if part
    }
    figures["timing"] = {}
    for task, kind in (("wires", "damage"), ("hazards", "hazards")):
        if kind in thresholds:
            times = [frame.seconds[task] for frame in frames if task in frame.seconds]
            figures["timing"][task] = {"latency_ms": spread(times, 1000), "dropped_frames": len(frames) - len(times)}
    return pruned(figures)
