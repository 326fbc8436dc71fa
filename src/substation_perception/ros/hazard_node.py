"""The `hazard_detector` node."""

from rclpy.qos import DurabilityPolicy, QoSProfile

from ..core.frame import Frame
from ..hazards.alarms import AlarmSettings
from ..io.node_settings import HazardNodeSettings, ModelSettings
from ..io.profiles import StreamSettings
from ..io.views import ALARMS_TOPIC, ALARMS_TYPE, HAZARD_VIEWS, Inspection, alarm_fields
from ..pipeline import Inspector
from .camera_node import CameraNode

LONGEST_WAIT = 0.1
"""Depth only adds a position, so a fire does not wait long for it."""


class HazardDetector(CameraNode):
    views = HAZARD_VIEWS

    def __init__(self) -> None:
        super().__init__("hazard_detector")

    def declare_own(self) -> None:
        self.parameters.declare(HazardNodeSettings())
        self.parameters.declare(self.profile.alarms)

    def load(self, settings: ModelSettings) -> Inspector:
        inspector = Inspector(
            ["hazards"],
            hazard_model=settings.model,
            lux_calibration=settings.lux_calibration,
            threads=settings.threads or 1,
            device=settings.device,
            live=True,
        )
        self.advertise(ALARMS_TOPIC, ALARMS_TYPE, QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
        self.send(ALARMS_TOPIC, ALARMS_TYPE, alarm_fields(self.header_now(), (), "SILENT", "No image has come yet."))
        return inspector

    @property
    def max_rate(self) -> float:
        return self.parameters[HazardNodeSettings].max_rate

    @property
    def stream(self) -> StreamSettings:
        settings = self.parameters[StreamSettings]
        return settings.model_copy(update={"max_wait": min(settings.max_wait, LONGEST_WAIT)})

    def inspect(self, frame: Frame, inspector: Inspector) -> Inspection:
        assert frame.stamp_ns is not None
        inspector.min_score = self.parameters[HazardNodeSettings].min_score or None
        inspector.alarms.settings = self.parameters[AlarmSettings]
        seen = Inspection(frame, inspector.track(frame), frame.stamp_ns)
        state = "FROZEN" if frame.cannot_see else "BLIND" if seen.result.cannot_see else "SEEING"
        alarms = alarm_fields(seen.in_space, seen.result.alarms, state, seen.result.cannot_see or "")
        self.send(ALARMS_TOPIC, ALARMS_TYPE, alarms)
        return seen

    def withdraw(self, reason: str) -> None:
        assert self.inspector is not None
        self.send(
            ALARMS_TOPIC, ALARMS_TYPE, alarm_fields(self.header_now(), self.inspector.alarms.current, "SILENT", reason)
        )
