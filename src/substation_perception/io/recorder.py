"""Results as a bag with the nodes' topics."""

from collections.abc import Sequence
from pathlib import Path

from rosbags.typesys import get_types_from_msg

from ..core.frame import Frame
from ..core.resources import share_folder
from ..core.result import Result
from . import fields
from .bags.names import TRANSFORMS
from .bags.types import typestore
from .bags.writer import BagWriter
from .views import ALARMS_TOPIC, ALARMS_TYPE, HAZARD_VIEWS, WIRE_VIEWS, Inspection, alarm_fields

DEFINITIONS = ("src/substation_msgs", "interfaces/vision_msgs")
NAMESPACE = "/substation/"
STILL_NS = 10**9
"""Independent images are recorded this far apart."""


class Recorder(BagWriter):
    def __init__(self, folder: Path, tasks: Sequence[str]) -> None:
        for package in DEFINITIONS:
            for path in sorted((share_folder() / package / "msg").glob("*.msg")):
                name = f"{Path(package).name}/msg/{path.stem}"
                typestore().register(get_types_from_msg(path.read_text(encoding="utf-8"), name))
        super().__init__(folder)
        self._tasks, self._stamp = tasks, 0

    def record(self, frame: Frame, result: Result) -> None:
        self._stamp = self._stamp + STILL_NS if frame.stamp_ns is None else max(0, frame.stamp_ns)
        seen = Inspection(frame, result, self._stamp)
        for view in (WIRE_VIEWS if "wires" in self._tasks else ()) + (HAZARD_VIEWS if "hazards" in self._tasks else ()):
            message = view.build(seen)
            if message is not None:
                self.write(NAMESPACE + view.topic, view.type, self._stamp, message)
        if "hazards" in self._tasks:
            state = "BLIND" if result.cannot_see else "SEEING"
            alarms = alarm_fields(seen.in_space, result.alarms, state, result.cannot_see or "")
            self.write(NAMESPACE + ALARMS_TOPIC, ALARMS_TYPE, self._stamp, alarms)
        if frame.camera_to_fixed is not None:
            self.write(
                "/tf", TRANSFORMS, self._stamp, fields.transform(seen.in_space, frame.frame_id, frame.camera_to_fixed)
            )
