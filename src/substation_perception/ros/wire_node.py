"""The `wire_inspector` node."""

from dataclasses import replace

from ..core.frame import Frame
from ..core.geometry import rigid, rotation_from_quaternion
from ..core.refusal import Refusal, RefusalCode
from ..io import fields
from ..io.bags.names import TRANSFORMS
from ..io.node_settings import ModelSettings, WireNodeSettings
from ..io.views import WIRE_VIEWS, Inspection, target_fields
from ..pipeline import Inspector
from ..wires.settings import GroundingSettings
from .camera_node import RESULT_QUEUE, CameraNode
from .find_action import FindServer

OTHER_CLOCK_SECONDS = 3600.0
"""A stamp this far from the node's time is from another clock, such as a camera's own, and has no known age."""
TARGET, CANDIDATES = WIRE_VIEWS[0], WIRE_VIEWS[2]


class WireInspector(CameraNode):
    views = WIRE_VIEWS

    def __init__(self) -> None:
        super().__init__("wire_inspector")
        self._finder: FindServer | None = None

    def declare_own(self) -> None:
        self.parameters.declare(WireNodeSettings())
        self.parameters.declare(self.profile.grounding)

    def load(self, settings: ModelSettings) -> Inspector:
        inspector = Inspector(
            ["wires"],
            settings=self.parameters[GroundingSettings],
            wire_model=settings.model,
            lux_calibration=settings.lux_calibration,
            threads=settings.threads,
            device=settings.device,
            live=True,
        )
        self.advertise("/tf", TRANSFORMS, RESULT_QUEUE)
        self._finder = FindServer(self, inspector.locator)
        return inspector

    def unload(self) -> None:
        if self._finder is not None:
            self._finder.close()
            self._finder = None

    @property
    def max_rate(self) -> float:
        return self.parameters[WireNodeSettings].max_rate

    @property
    def patience(self) -> float:
        return self.parameters[GroundingSettings].target_lifetime

    def inspect(self, frame: Frame, inspector: Inspector) -> Inspection:
        assert frame.stamp_ns is not None
        assert self._finder is not None
        own, settings = self.parameters[WireNodeSettings], self.parameters[GroundingSettings]
        inspector.min_score = own.min_score or None
        if settings != inspector.locator.targeter.settings:
            inspector.locator.targeter.settings = settings
            inspector.locator.targeter.reset()
        self._finder.before_frame()
        result = inspector.track(frame)
        late = self._lateness(frame.stamp_ns, settings)
        seen = Inspection(
            frame, replace(result, target=None, candidates=(), refusal=late) if late else result, frame.stamp_ns
        )
        self._finder.after_frame(seen.in_space, late or (result.refusal if result.cannot_see else None))
        if seen.result.target is not None and result.frame_id:
            pose = rigid(rotation_from_quaternion(seen.result.target.orientation), seen.result.target.position)
            self.send(
                "/tf", TRANSFORMS, fields.transform(seen.in_space, own.target_frame or self._target_frame(), pose)
            )
        return seen

    def withdraw(self, reason: str) -> None:
        head, refusal = self.header_now(), Refusal(RefusalCode.STALE_INPUT, reason)
        self.send(TARGET.topic, TARGET.type, target_fields(head, None, refusal))
        self.send(CANDIDATES.topic, CANDIDATES.type, {"header": head})
        if self._finder is not None:
            self._finder.after_frame(head, refusal)

    def _lateness(self, stamp: int, settings: GroundingSettings) -> Refusal | None:
        """A bag's clock is the recorder's, which need not be the camera's, so only live images have an age."""
        age = (self.get_clock().now().nanoseconds - stamp) / 1e9
        if self.get_clock().ros_time_is_active or not settings.target_lifetime < age < OTHER_CLOCK_SECONDS:
            return None
        message = f"The image is {age:.1f} s old, over target_lifetime: check the clocks, or use_sim_time for a bag."
        return Refusal(RefusalCode.STALE_INPUT, message)

    def _target_frame(self) -> str:
        """Two cameras must not publish one frame."""
        namespace = self.get_namespace().strip("/")
        return "grounding_target" if namespace in ("", "substation") else f"{namespace}/grounding_target"
