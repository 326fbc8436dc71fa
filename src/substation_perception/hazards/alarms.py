"""Confirms hazards over several frames, and clears them explicitly."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from ..core.arrays import Box, Floats
from ..core.frame import Frame
from ..core.geometry import lengths, transformed
from ..core.measurements import measurements_of
from ..core.result import Alarm, Detection
from ..core.settings import Settings

SAME_PLACE_METRES = 0.5
CLEARED_SHOWN_SECONDS = 5.0
LONGEST_STEP = 1.0
"""A longer wait between frames is time in which nobody looked, and does not count towards clearing."""
MIN_PROBES = 8


class AlarmSettings(Settings):
    confirm_frames: int = Field(
        default=3, ge=1, le=100, description="Frames that must show a hazard, with at most one miss among them."
    )
    clear_after: float = Field(
        default=3.0, gt=0, le=3600, description="Seconds of clear sight without the hazard until its alarm clears."
    )


@dataclass(eq=False)
class _Track:
    alarm: Alarm
    sightings: deque[bool]
    unseen: float = 0.0


class Alarms:
    """Feed it only frames in which the camera can see: an alarm is then never cleared by blindness."""

    def __init__(self, settings: AlarmSettings) -> None:
        self.settings = settings
        self._tracks: list[_Track] = []
        self._stamp: float | None = None
        self._last_id = 0

    @property
    def current(self) -> tuple[Alarm, ...]:
        """The confirmed alarms, and those that have just been cleared."""
        return tuple(track.alarm for track in self._tracks if track.alarm.id)

    def update(self, detections: Sequence[Detection], frame: Frame) -> tuple[Alarm, ...]:
        step = 0.0 if frame.stamp is None or self._stamp is None else frame.stamp - self._stamp
        step, self._stamp = min(step, LONGEST_STEP) if step > 0 else 0.1, frame.stamp
        needed, stamp = self.settings.confirm_frames, frame.stamp or 0.0
        seen: set[_Track] = set()
        for hit, position in zip(detections, hazard_positions(detections, frame), strict=True):
            same = [t for t in self._tracks if t.alarm.active and _is_same(t.alarm, hit, position)]
            if not same:
                alarm = Alarm(hit.label, hit.score, hit.box, 0, True, stamp, stamp, position)
                same = [_Track(alarm, deque(maxlen=needed + 1))]
                self._tracks += same
            track = min(same, key=lambda t: (not t.alarm.id, t in seen, box_offset(t.alarm.box, hit.box)))
            if track not in seen:  # Detections come best first.
                seen.add(track)
                track.alarm = replace(track.alarm, score=hit.score, box=hit.box, last_seen=stamp, position=position)
        for track in self._tracks:
            track.sightings.append(track in seen)
            track.unseen = 0.0 if track in seen else track.unseen + step
            if not track.alarm.id and sum(track.sightings) >= needed:
                self._last_id += 1
                track.alarm = replace(track.alarm, id=self._last_id)
            if track.unseen >= self.settings.clear_after:
                track.alarm = replace(track.alarm, active=False)
        shown = self.settings.clear_after + CLEARED_SHOWN_SECONDS
        self._tracks = [t for t in self._tracks if (t.unseen < shown if t.alarm.id else any(t.sightings))]
        return self.current


def box_offset(a: Box, b: Box) -> float:
    """The distance between two boxes' centres, as a share of that at which they would just touch."""
    first, second = np.reshape(a, (2, 2)), np.reshape(b, (2, 2))
    return float((np.abs(first.sum(0) - second.sum(0)) / (np.ptp(first, axis=0) + np.ptp(second, axis=0) + 1)).max())


def _is_same(alarm: Alarm, hit: Detection, position: Floats | None) -> bool:
    if alarm.label != hit.label:
        return False
    if alarm.position is not None and position is not None and lengths(alarm.position - position) < SAME_PLACE_METRES:
        return True
    return box_offset(alarm.box, hit.box) < 1.2


def hazard_positions(detections: Sequence[Detection], frame: Frame) -> list[Floats | None]:
    """The middle of each box, at the median depth of its central half, in the result's frame."""
    measurements = measurements_of(frame)[0] if detections else None
    if measurements is None:
        return [None] * len(detections)
    positions: list[Floats | None] = []
    for hit in detections:
        corners = np.reshape(hit.box, (2, 2))
        centre, quarter = corners.mean(0), np.ptp(corners, axis=0) / 4
        (left, top), (right, bottom) = (centre - quarter).astype(int), (centre + quarter).astype(int) + 1
        depths = measurements.depth[top:bottom, left:right]
        depths = depths[(depths > 0) & (depths < np.inf)]
        if len(depths) < MIN_PROBES:
            positions.append(None)
            continue
        position = measurements.camera.rays(centre[None] - 0.5)[0] * np.median(depths)
        positions.append(position if frame.camera_to_fixed is None else transformed(position, frame.camera_to_fixed))
    return positions
