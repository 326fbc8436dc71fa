"""Chooses the target, and holds it still from frame to frame."""

import copy
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.arrays import Floats
from ..core.geometry import lengths, nearest_on_line, quaternion_from_rotation, transformed, unit
from ..core.refusal import Refusal, RefusalCode
from ..core.result import Target
from . import pose
from .clearance import clearance, unmeasured_share
from .eligibility import CHECKS, Rejection, Stations, assess
from .places import places, wire_cost
from .settings import GroundingSettings
from .survey import Survey

HOLD_SECONDS = 0.5
"""A target that is lost is refused for this long before another takes its place, so it never jumps unannounced."""
HISTORY_SECONDS = 1.0
MAX_ANCHOR_JUMP = 0.15


@dataclass(frozen=True, eq=False)
class Choice:
    target: Target | None
    candidates: tuple[Target, ...] = ()
    refusal: Refusal | None = None


@dataclass
class _Anchor:
    """The place chosen on one wire, in the fixed frame."""

    position: Floats
    direction: Floats
    approach: Floats
    valid: float
    measured: float
    history: list[tuple[float, Floats, Floats]] = field(default_factory=list)
    """Time, position and direction."""


class Targeter:
    """`wire_id` restricts the choice to one wire."""

    def __init__(self, settings: GroundingSettings, wire_id: int | None = None) -> None:
        self.settings, self.wire_id = settings, wire_id
        self.reset()

    def reset(self) -> None:
        self._anchors: dict[int, _Anchor] = {}
        self._chosen: int | None = None
        self._chosen_at = 0.0

    def follow(self, other: "Targeter") -> None:
        """Start from the places that another has chosen, so that the two agree where their settings allow it."""
        self._anchors = copy.deepcopy(other._anchors)

    def choose(self, survey: Survey, ids: list[int], remembered: Floats, now: float) -> Choice:
        keep = max(HISTORY_SECONDS, 2 * self.settings.target_lifetime)
        self._anchors = {
            key: anchor for key, anchor in self._anchors.items() if now - max(anchor.valid, anchor.measured) <= keep
        }
        ranked, rejections = [], {}
        for index, key in enumerate(ids):
            if self.wire_id in (None, key):
                outcome = self._on_wire(survey, index, key, remembered, now)
                if isinstance(outcome, Rejection):
                    rejections[key] = outcome
                else:
                    ranked.append(outcome)
        ranked.sort(key=lambda entry: (entry[1].wire_id != self._chosen, entry[0]))
        candidates = tuple(target for _, target in ranked)
        holding = self._chosen is not None and now - self._chosen_at < HOLD_SECONDS
        if candidates and (not holding or candidates[0].wire_id == self._chosen):
            self._chosen, self._chosen_at = candidates[0].wire_id, now
            return Choice(candidates[0], candidates)
        if holding and self._chosen in rejections:
            return Choice(None, candidates, rejections[self._chosen].refusal)
        if rejections and not candidates:
            return Choice(None, (), max(rejections.values(), key=lambda rejection: rejection.rank).refusal)
        lost = self.wire_id or (self._chosen if ids else None)
        message = f"Wire {lost} is not in view." if lost else "No wire is in view."
        return Choice(None, candidates, Refusal(RefusalCode.NO_WIRE, message))

    def _on_wire(
        self, survey: Survey, index: int, key: int, remembered: Floats, now: float
    ) -> tuple[float, Target] | Rejection:
        lift = survey.wires[index].lift
        if lift is None:
            message = "The depth camera does not see the wire: it is too thin or too far, or it is a flat mark."
            return Rejection(0, survey.no_3d or Refusal(RefusalCode.NO_DEPTH, message))
        stations = assess(survey, index, remembered, self.settings)
        if stations.rejection is not None:
            return stations.rejection
        anchor = self._anchors.get(key)
        if anchor is not None:
            outcome = self._at_anchor(survey, index, key, stations, anchor, now)
            if not isinstance(outcome, Rejection) or now - anchor.valid < HOLD_SECONDS:
                return outcome
            if outcome.refusal.code == RefusalCode.SWAYING:
                return outcome

        outcome = Rejection(CHECKS, Refusal(RefusalCode.NO_DEPTH, "No usable stretch of the wire has depth."))
        for station, position in places(lift, stations):
            found = self._target(survey, index, key, stations, station, position, anchor, new=True)
            if isinstance(found, Rejection):
                outcome = found
                continue
            direction = found.direction
            self._anchors[key] = anchor = _Anchor(found.position, direction, found.approach, now, now)
            anchor.history.append((now, found.position, direction))
            return wire_cost(position), replace(found, settled=self.settings.settle_frames == 1)
        return outcome

    def _at_anchor(
        self, survey: Survey, index: int, key: int, stations: Stations, anchor: _Anchor, now: float
    ) -> tuple[float, Target] | Rejection:
        lift, settings = survey.wires[index].lift, self.settings
        assert lift is not None
        earlier = transformed(anchor.position, np.linalg.inv(survey.to_fixed))
        position = nearest_on_line(earlier, lift.axis)[0]
        station = int(lengths(lift.axis - position).argmin())
        if lift.measured[station]:
            anchor.measured = now
        if lengths(position - earlier) > MAX_ANCHOR_JUMP or not stations.eligible[station]:
            return Rejection(CHECKS, stations.why_not(station))
        if now - anchor.measured > HISTORY_SECONDS:
            return Rejection(CHECKS, Refusal(RefusalCode.NO_DEPTH, "The depth at the target has been lost."))
        target = self._target(survey, index, key, stations, station, position, anchor, new=False)
        if isinstance(target, Rejection):
            return target

        recent = sum(now - time <= HISTORY_SECONDS for time, _, _ in anchor.history)
        anchor.history = anchor.history[-max(recent, 1, settings.settle_frames - 1) :]
        anchor.history.append((now, target.position, target.direction))
        anchor.valid = now
        positions = np.array([position for _, position, _ in anchor.history])
        noise = float(np.hypot(stations.depth_sigma[station], stations.side_sigma[station]))
        moved = float(lengths(positions[:, None] - positions).max())
        if moved > settings.max_sway + 4 * noise:
            message = f"The wire has moved {moved * 1000:.0f} mm within the last second."
            if survey.frame.camera_to_fixed is None:
                message += " If it is the camera that moves, set a fixed frame."
            return Rejection(2 * CHECKS, Refusal(RefusalCode.SWAYING, message))

        # The mean is steadier than one frame, but must not lag behind a wire that creeps.
        lag = positions.mean(0) - target.position
        anchor.position = target.position + lag * min(1.0, 3 * noise / max(float(lengths(lag)), 1e-12))
        anchor.direction = unit(np.sum([direction for _, _, direction in anchor.history], 0))
        anchor.approach = unit(target.approach - anchor.direction * (target.approach @ anchor.direction))
        return wire_cost(position), replace(
            target,
            position=anchor.position,
            orientation=quaternion_from_rotation(pose.axes(anchor.direction, anchor.approach)),
            approach=anchor.approach,
            pre_approach=anchor.position - anchor.approach * settings.approach_length,
            settled=len(positions) >= settings.settle_frames,
        )

    def _target(
        self,
        survey: Survey,
        index: int,
        key: int,
        stations: Stations,
        station: int,
        position: Floats,
        anchor: _Anchor | None,
        new: bool,
    ) -> Target | Rejection:
        """The target at a station as this frame alone sees it. A held target keeps its approach."""
        wire, settings, frame, rotation = survey.wires[index], self.settings, survey.frame, survey.to_fixed[:3, :3]
        assert wire.lift is not None
        assert frame.camera is not None
        direction, reach = pose.direction_at(wire.lift, station, frame.camera.fx)
        if anchor is not None and rotation @ direction @ anchor.direction < 0:
            direction = -direction
        wanted = np.array(settings.approach_direction) if new or anchor is None else anchor.approach
        approach = pose.across(direction, wanted @ rotation if wanted.any() else position)
        if approach is None:
            return Rejection(CHECKS, Refusal(RefusalCode.NO_CLEARANCE, "The approach direction runs along the wire."))
        depth_sigma, side_sigma = stations.depth_sigma[station], stations.side_sigma[station]
        spread = pose.covariance(position, direction, depth_sigma, side_sigma, reach, settings)
        sigma = pose.worst_sigma(spread, direction)
        if not sigma <= settings.max_sigma:
            message = (
                f"The target's sigma is {sigma * 1000:.1f} mm, over the limit of {settings.max_sigma * 1000:g} mm."
            )
            return Rejection(CHECKS, Refusal(RefusalCode.TOO_UNCERTAIN, message))
        room = clearance(survey, wire, station, approach, settings)
        if room < settings.clamp_radius:
            message = f"Something lies within {settings.clamp_radius * 1000:g} mm of the clamp or of its approach."
            return Rejection(CHECKS + 1, Refusal(RefusalCode.NO_CLEARANCE, message))
        both = np.zeros((6, 6))
        both[:3, :3] = both[3:, 3:] = rotation
        return Target(
            wire_id=key,
            position=transformed(position, survey.to_fixed),
            orientation=quaternion_from_rotation(rotation @ pose.axes(direction, approach)),
            sigma=sigma,
            covariance=both @ spread @ both.T,
            diameter=2 * wire.lift.radius,
            clearance=room,
            unmeasured_share=unmeasured_share(survey, position, approach, settings),
            approach=rotation @ approach,
            pre_approach=transformed(position - approach * settings.approach_length, survey.to_fixed),
            valid_until=None if frame.stamp is None else frame.stamp + settings.target_lifetime,
        )
