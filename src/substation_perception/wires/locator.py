"""From a segmentation and its frame to a result."""

from collections.abc import Callable
from dataclasses import replace

from ..core.frame import Frame
from ..core.geometry import quaternion_from_rotation, resampled, transformed, unit
from ..core.refusal import RefusalCode
from ..core.region import Region
from ..core.result import Damage, Result, Wire
from ..core.segmentation import Segmentation
from . import pose
from .settings import GroundingSettings
from .survey import SeenDamage, SeenWire, Survey, survey
from .targeting import Choice, Targeter
from .tracking import Tracker

CENTERLINE_SPACING = 0.01
NOMINAL_PERIOD = 1 / 30
"""Stands in for the time between frames whose stamps do not advance."""


class Locator:
    """Follows one camera's frames. A new locator treats its first frame as an independent image."""

    def __init__(self, settings: GroundingSettings) -> None:
        self.targeter = Targeter(settings)
        self.searches: dict[Targeter, Callable[[Choice], None]] = {}
        """Further targeters with settings of their own, and who receives each one's choice for every frame."""
        self.reset()

    def reset(self) -> None:
        self._tracker = Tracker()
        self._stamp: float | None = None
        self._frame_id: str | None = None
        self._now = 0.0
        for targeter in (self.targeter, *self.searches):
            targeter.reset()

    def locate(self, segmentation: Segmentation, frame: Frame) -> Result:
        self._advance(frame)
        seen, settings = survey(segmentation, frame), self.targeter.settings
        ids = self._tracker.identify(seen, self._now, settings)
        remembered = self._tracker.remember_damage(seen, self._now, settings)
        choice = self.targeter.choose(seen, ids, remembered, self._now)
        for targeter, receive in list(self.searches.items()):
            receive(targeter.choose(seen, ids, remembered, self._now))
        refusal = choice.refusal
        if refusal is not None and refusal.code == RefusalCode.NO_WIRE and frame.no_3d is not None:
            refusal = replace(refusal, message=f"{refusal.message} {frame.no_3d.message}")
        return replace(
            blank_result(frame),
            wires=tuple(_wire(wire, key, seen) for wire, key in zip(seen.wires, ids, strict=True)),
            damage=tuple(_damage(damage, ids, seen) for damage in seen.reported),
            target=choice.target,
            candidates=choice.candidates,
            refusal=refusal,
        )

    def _advance(self, frame: Frame) -> None:
        step = 0.0 if frame.stamp is None or self._stamp is None else frame.stamp - self._stamp
        if step < 0 or self._frame_id not in (None, frame.fixed_frame or frame.frame_id):
            self.reset()
        self._now += step if step > 0 else NOMINAL_PERIOD
        self._stamp, self._frame_id = frame.stamp, frame.fixed_frame or frame.frame_id


def blank_result(frame: Frame) -> Result:
    height, width = frame.rgb.shape[:2]
    return Result(width, height, frame.source, frame.stamp, frame.fixed_frame or frame.frame_id)


def _wire(seen: SeenWire, key: int, survey: Survey) -> Wire:
    wire = Wire(key, seen.score, Region(seen.trace.pixels, (seen.shape[0], seen.shape[1])), seen.surface)
    lift = seen.lift
    if lift is None:
        return wire
    return replace(
        wire,
        centerline=transformed(resampled(lift.axis[lift.spanned], CENTERLINE_SPACING), survey.to_fixed),
        radius=lift.radius,
        points=transformed(lift.points, survey.to_fixed),
        point_pixels=lift.point_pixels,
    )


def _damage(seen: SeenDamage, ids: list[int], survey: Survey) -> Damage:
    if seen.wire is None:
        return seen.damage
    damage, lift = replace(seen.damage, wire_id=ids[seen.wire]), survey.wires[seen.wire].lift
    first, last = seen.stretches[seen.wire]
    middle = (first + last) // 2
    if lift is None or survey.frame.camera is None or not lift.spanned[middle]:
        return damage
    position = (lift.axis[middle] + lift.axis[(first + last + 1) // 2]) / 2
    direction = pose.direction_at(lift, middle, survey.frame.camera.fx)[0]
    approach = unit(position - direction * (position @ direction))
    on_section = (lift.point_stations >= first) & (lift.point_stations <= last)
    return replace(
        damage,
        position=transformed(position, survey.to_fixed),
        orientation=quaternion_from_rotation(survey.to_fixed[:3, :3] @ pose.axes(direction, approach)),
        extent=float(lift.arc[last] - lift.arc[first]),
        points=transformed(lift.points[on_section], survey.to_fixed),
    )
