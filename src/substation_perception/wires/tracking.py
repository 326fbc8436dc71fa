"""Keeps wires' ids, and the places of their damage, from frame to frame in the fixed frame."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.geometry import lengths, resampled, transformed
from .settings import GroundingSettings
from .survey import SeenWire, Survey

TRACK_SECONDS = 2.0
GATE_METRES, GATE_SHARE_OF_IMAGE = 0.1, 0.06
PROBES = 16
SAME_DAMAGE_METRES = 0.04
CONFIRMING_SIGHTINGS, UNCONFIRMED_SECONDS = 3, 10.0
"""Damage seen fewer times than this, or only suspected, may be a flicker, and is forgotten sooner."""
MAX_REMEMBERED = 200


@dataclass
class _Track:
    path: Floats
    axis: Floats | None
    seen: float


@dataclass
class _Spot:
    section: Floats
    seen: float
    sightings: int


def _separation(line: Floats, earlier: Floats) -> float:
    """How far the better-matching part of the shorter line lies from the longer: they may overlap only partly."""
    shorter, longer = sorted((line, earlier), key=lambda points: float(lengths(points[-1] - points[0])))
    probes = shorter[np.linspace(0, len(shorter) - 1, PROBES).astype(int)]
    return float(np.sort(lengths(probes[:, None] - longer).min(1))[: PROBES * 2 // 3].mean())


class Tracker:
    def __init__(self) -> None:
        self.tracks: dict[int, _Track] = {}
        self._spots: list[_Spot] = []
        self._last_id = 0

    def identify(self, survey: Survey, now: float, settings: GroundingSettings) -> list[int]:
        """An id for each of the survey's wires."""
        lifetime = max(TRACK_SECONDS, 2 * settings.target_lifetime)
        self.tracks = {key: track for key, track in self.tracks.items() if now - track.seen <= lifetime}
        axes = [
            None if wire.lift is None else transformed(wire.lift.axis[wire.lift.spanned], survey.to_fixed)
            for wire in survey.wires
        ]
        pairs = sorted(
            (self._distance(wire, axis, track), index, key)
            for index, (wire, axis) in enumerate(zip(survey.wires, axes, strict=True))
            for key, track in self.tracks.items()
        )
        ids: dict[int, int] = {}
        for distance, index, key in pairs:
            if distance < 1 and index not in ids and key not in ids.values():
                ids[index] = key
        for index, (wire, axis) in enumerate(zip(survey.wires, axes, strict=True)):
            if index not in ids:
                ids[index] = self._last_id = self._last_id + 1
            elif axis is None:
                axis = self.tracks[ids[index]].axis
            self.tracks[ids[index]] = _Track(wire.trace.path, axis, now)
        return [ids[index] for index in range(len(axes))]

    @staticmethod
    def _distance(wire: SeenWire, axis: Floats | None, track: _Track) -> float:
        """As a share of the largest that still makes them one wire."""
        if axis is not None and track.axis is not None:
            return _separation(axis, track.axis) / GATE_METRES
        return _separation(wire.trace.path, track.path) / (GATE_SHARE_OF_IMAGE * max(wire.shape))

    def remember_damage(self, survey: Survey, now: float, settings: GroundingSettings) -> Floats:
        """Add this frame's damage, and return N×3 points of all that is remembered, in the camera's frame."""
        briefly = min(settings.damage_memory, max(UNCONFIRMED_SECONDS, 2 * settings.target_lifetime))
        self._spots = [
            spot
            for spot in self._spots[-MAX_REMEMBERED:]
            if now - spot.seen <= (settings.damage_memory if spot.sightings >= CONFIRMING_SIGHTINGS else briefly)
        ]
        for seen in (*survey.keep_out, *survey.suspected):
            lift = None if seen.wire is None else survey.wires[seen.wire].lift
            if seen.wire is None or lift is None:
                continue
            first, last = seen.stretches[seen.wire]
            section = lift.axis[first : last + 1][lift.spanned[first : last + 1]]
            if len(section):
                self._add(resampled(transformed(section, survey.to_fixed), 0.01), now, seen in survey.keep_out)
        points = np.vstack([np.empty((0, 3)), *(spot.section for spot in self._spots)])
        return transformed(points, np.linalg.inv(survey.to_fixed))

    def _add(self, section: Floats, now: float, certain: bool) -> None:
        for spot in self._spots:
            if lengths(spot.section.mean(0) - section.mean(0)) < SAME_DAMAGE_METRES:
                spot.seen, spot.sightings = now, spot.sightings + certain
                spot.section = max(spot.section, section, key=len)
                return
        self._spots.append(_Spot(section, now, int(certain)))
