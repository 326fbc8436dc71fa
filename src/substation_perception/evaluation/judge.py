"""One frame's result set against its truth, reduced to what the metrics need."""

from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Floats
from ..core.frame import Frame
from ..core.geometry import transformed
from ..core.region import Region
from ..core.result import Alarm, Detection, Result
from ..lighting.lux import estimate_lux, lux_range
from .overlap import Masked, mask_overlap
from .pose import PoseError, pose_error
from .truth import Truth

Thresholds = dict[str, dict[str, float]]
"""For `hazards` and `damage`: the score from which each class is reported."""
NO_BOX = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the pipeline made of a frame. Live, a node may have dropped it."""

    result: Result
    seconds: dict[str, float]
    """The time that each task took, or its delay; only for the tasks that processed the frame."""


@dataclass(frozen=True, eq=False)
class Pairing:
    truth: tuple[Detection, ...]
    found: tuple[Detection, ...]


@dataclass(eq=False)
class Judged:
    source: str
    stamp: float | None
    light_range: str
    seconds: dict[str, float]
    labelled: tuple[str, ...]
    pairings: dict[str, Pairing] = field(default_factory=dict)
    """Under `hazards`, `damage`, `damage masks` and `wires masks`, where that is labelled."""
    wire_iou: float | None = None
    damage_iou: float | None = None
    has_3d_truth: bool = False
    error: PoseError | None = None
    sigma: float | None = None
    position: Floats | None = None
    wire_id: int | None = None
    refusal: str | None = None
    alarms: tuple[Alarm, ...] = ()


def judge(frame: Frame, truth: Truth, outcome: Outcome, thresholds: Thresholds) -> Judged:
    result = outcome.result
    light = truth.light_range or (result.lighting.range if result.lighting else lux_range(estimate_lux(frame.rgb)))
    judged = Judged(frame.source, frame.stamp, light, outcome.seconds, truth.classes, alarms=result.alarms)
    for kind, task, hits in (("hazards", "hazards", result.hazards), ("damage", "wires", result.damage)):
        classes = set(thresholds.get(kind, ())) & set(truth.classes)
        if task in outcome.seconds and classes:
            found = tuple(Detection(hit.label, hit.score, hit.box) for hit in hits if hit.label in classes)
            judged.pairings[kind] = Pairing(tuple(box for box in truth.boxes if box.label in classes), found)
    if "wires" not in outcome.seconds:
        return judged

    if truth.wire_ids is not None:
        on_wire = np.flatnonzero(truth.wire_ids)
        ids, merged = truth.wire_ids.ravel()[on_wire], np.zeros(truth.wire_ids.shape, bool)
        for wire in result.wires:
            merged.ravel()[wire.region.pixels] = True
        judged.wire_iou = mask_overlap(merged, truth.wire_ids > 0)
        regions = (Region(on_wire[ids == key], (result.height, result.width)) for key in np.unique(ids))
        judged.pairings["wires masks"] = Pairing(
            tuple(Masked("wire", 1.0, NO_BOX, region.to_rle()) for region in regions),
            tuple(Masked("wire", wire.score, NO_BOX, wire.region.to_rle()) for wire in result.wires),
        )
    if truth.damage_mask is not None and "damage" in judged.pairings and result.lighting is not None:
        _judge_damage_masks(judged, truth, result, thresholds["damage"])

    judged.refusal, judged.has_3d_truth = result.refusal.code.value if result.refusal else None, bool(truth.axes)
    if target := result.target:
        judged.position, judged.sigma, judged.wire_id = target.position, target.sigma, target.wire_id
        if truth.axes:
            to_fixed = np.eye(4) if frame.camera_to_fixed is None else frame.camera_to_fixed
            judged.error = pose_error(target.position, target.direction, [transformed(a, to_fixed) for a in truth.axes])
    return judged


def _judge_damage_masks(judged: Judged, truth: Truth, result: Result, thresholds: dict[str, float]) -> None:
    """Only for results made directly: the nodes publish no damage masks."""
    assert truth.damage_mask is not None
    pixels = np.flatnonzero(truth.damage_mask)
    rows, columns = np.divmod(pixels, result.width)
    wanted = []
    for hit in judged.pairings["damage"].truth:
        left, top, right, bottom = np.round(hit.box)
        inside = (columns >= left) & (columns < right) & (rows >= top) & (rows < bottom)
        wanted.append(Masked(hit.label, 1.0, hit.box, Region(pixels[inside], (result.height, result.width)).to_rle()))
    hits = [hit for hit in result.damage if hit.label in truth.classes]
    judged.pairings["damage masks"] = Pairing(
        tuple(wanted), tuple(Masked(h.label, h.score, h.box, h.region.to_rle()) for h in hits)
    )
    if wanted:
        merged = np.zeros_like(truth.damage_mask)
        for damage in hits:
            merged.ravel()[damage.region.pixels] |= damage.score >= thresholds[damage.label]
        judged.damage_iou = mask_overlap(merged, truth.damage_mask)
