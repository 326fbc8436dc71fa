"""The pictures of a report: each distinct finding, and the worst frames."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ..core.arrays import Box, Floats, Image
from ..core.frame import Frame
from ..core.geometry import lengths
from ..core.result import Detection, Result
from ..hazards.alarms import box_offset
from ..inference.boxes import box_overlaps
from ..io.overlay import WHITE, brightened, draw_overlay
from .judge import Judged, Thresholds
from .truth import Truth

WORST_KEPT, MAX_FINDINGS = 8, 120
CROP_PIXELS, PICTURE_PIXELS = 160, 640
SAME_METRES, SAME_SECONDS = 0.08, 3.0
BAD_POSE_METRES = 0.02


@dataclass
class Finding:
    label: str
    source: str
    first: float | None
    last: float | None
    box: Box
    score: float = 0.0
    position: Floats | None = None
    frame_id: str = ""
    crop: str = ""
    sightings: int = 0


@dataclass(frozen=True)
class BadFrame:
    badness: float
    source: str
    stamp: float | None
    faults: str
    picture: str


def _data_uri(rgb: Image, longest: int) -> str:
    size = [max(1, round(side * longest / max(rgb.shape[:2]))) for side in rgb.shape[1::-1]]
    picture = cv2.cvtColor(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
    encoded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 82))[1]
    return f"data:image/jpeg;base64,{base64.b64encode(encoded).decode()}"


def _is_matched(hit: Detection, others: Sequence[Detection]) -> bool:
    boxes = np.reshape([other.box for other in others if other.label == hit.label], (-1, 4))
    return bool((box_overlaps(np.array([hit.box]), boxes) >= 0.5).any())


@dataclass
class Gallery:
    findings: list[Finding] = field(default_factory=list)
    worst: list[BadFrame] = field(default_factory=list)
    unlisted: int = 0
    """Findings beyond `MAX_FINDINGS`: the weakest are left out."""

    def add(self, frame: Frame, truth: Truth, result: Result, judged: Judged, thresholds: Thresholds) -> None:
        damage = tuple(hit for hit in result.damage if hit.score >= thresholds["damage"][hit.label])
        hazards = tuple(hit for hit in result.hazards if hit.score >= thresholds["hazards"][hit.label])
        for hit in damage:
            self._note(hit, hit.position, frame, result.frame_id)
        for hazard in hazards:
            alarm = next((alarm for alarm in result.alarms if alarm.box == hazard.box), None)
            self._note(hazard, alarm.position if alarm else None, frame, result.frame_id)
        self._rank(frame, truth, replace(result, damage=damage, hazards=hazards), judged)

    def _note(self, hit: Detection, position: Floats | None, frame: Frame, frame_id: str) -> None:
        finding = next((known for known in self.findings if self._is_same(known, hit, position, frame)), None)
        if finding is None:
            finding = Finding(hit.label, frame.source, frame.stamp, frame.stamp, hit.box)
            self.findings.append(finding)
        finding.last, finding.box, finding.sightings = frame.stamp, hit.box, finding.sightings + 1
        if position is not None and (finding.position is None or hit.score > finding.score):
            finding.position, finding.frame_id = position, frame_id
        if hit.score > finding.score:
            corners = np.reshape(hit.box, (2, 2))
            reach = 0.7 * np.ptp(corners, axis=0).max() + 8
            (left, top), (right, bottom) = (corners.mean(0) + np.array([[-reach], [reach]])).clip(0).astype(int)
            finding.score, finding.crop = (
                hit.score,
                _data_uri(brightened(frame.rgb[top:bottom, left:right]), CROP_PIXELS),
            )
        if len(self.findings) > MAX_FINDINGS:
            self.findings.pop(int(np.argmin([known.score for known in self.findings])))
            self.unlisted += 1

    @staticmethod
    def _is_same(known: Finding, hit: Detection, position: Floats | None, frame: Frame) -> bool:
        if (known.label, known.source) != (hit.label, frame.source) or frame.stamp is None or known.last is None:
            return False
        if position is not None and known.position is not None and lengths(position - known.position) < SAME_METRES:
            return True
        return abs(frame.stamp - known.last) < SAME_SECONDS and box_offset(known.box, hit.box) < 1

    def _rank(self, frame: Frame, truth: Truth, shown: Result, judged: Judged) -> None:
        faults: list[tuple[float, str]] = []
        if judged.wire_iou is not None:
            faults.append((1 - judged.wire_iou, f"wire IoU {judged.wire_iou:.2f}"))
        if judged.error is not None:
            faults.append(
                (judged.error.distance / BAD_POSE_METRES, f"target {judged.error.distance * 1000:.1f} mm off")
            )
        elif judged.has_3d_truth:
            faults.append((0.5, f"refused: {judged.refusal}"))
        wanted = [
            box for kind in ("hazards", "damage") if kind in judged.pairings for box in judged.pairings[kind].truth
        ]
        found = [hit for hit in (*shown.hazards, *shown.damage) if hit.label in truth.classes]
        for word, these, those in (("missed", wanted, found), ("false", found, wanted)):
            lone = [hit.label for hit in these if not _is_matched(hit, those)]
            if lone:
                faults.append((len(lone) / len(these) + 0.01 * len(lone), f"{word}: {', '.join(sorted(set(lone)))}"))
        badness = sum(weight for weight, _ in faults)
        # Of one second of a recording, one frame is enough.
        twins = [b for b in self.worst if b.source == frame.source and abs((b.stamp or 0) - (frame.stamp or 0)) < 1]
        rivals = twins or self.worst[WORST_KEPT - 1 :]
        if not badness or any(rival.badness >= badness for rival in rivals):
            return
        canvas = draw_overlay(frame, shown)
        if truth.wire_ids is not None:
            outlines = cv2.findContours((truth.wire_ids > 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
            cv2.polylines(
                canvas.picture, [(o * canvas.shrink).astype(np.int32) for o in outlines], True, WHITE, canvas.pen
            )
        for box in wanted:
            canvas.box(box.box, f"true {box.label}", WHITE)
        entry = BadFrame(
            badness,
            frame.source,
            frame.stamp,
            "; ".join(text for _, text in faults),
            _data_uri(canvas.picture, PICTURE_PIXELS),
        )
        self.worst = sorted([b for b in self.worst if b not in rivals] + [entry], key=lambda b: -b.badness)
