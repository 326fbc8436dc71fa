"""Pairs each colour image with its depth, calibration and transforms. Nodes and bags feed it alike."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..core.arrays import Floats
from ..core.geometry import rigid
from ..core.refusal import Refusal, RefusalCode
from .messages import Message, frame_of, info_field, stamp_ns
from .profiles import StreamSettings
from .transforms import TransformError, Transforms

Role = Literal["color", "color_info", "depth", "depth_info", "points", "illuminance", "tf", "tf_static"]
RANGE_ROLES: tuple[Role, ...] = ("depth", "points")
MAX_QUEUED, MAX_QUEUED_BYTES = 64, 96 << 20
SAME_STAMP_NS = 10**6
LUX_SECONDS = 2.0
MAX_INFOS = 8


@dataclass(eq=False)
class Entry:
    message: Message
    stamp: int
    arrival: float
    used: bool = False


@dataclass(frozen=True, eq=False)
class Pair:
    """A colour message and all that belongs to it, not yet decoded."""

    color: Entry
    settings: StreamSettings
    epoch: int
    """Counts the times that the clock has jumped back."""
    color_info: Message | None = None
    ranges: Entry | None = None
    """The depth image or the cloud."""
    depth_info: Message | None = None
    ranges_to_color: Floats | None = None
    camera_to_fixed: Floats | None = None
    lux: float | None = None
    no_3d: Refusal | None = None
    waiting: bool = False
    """A message that is still to come could improve it."""


@dataclass
class Pairer:
    settings: StreamSettings
    expects_ranges: bool = True
    """False where no depth or cloud is published, so that nothing waits for one."""
    transforms: Transforms = field(default_factory=Transforms)
    dropped: int = 0
    """Colour images passed over for newer ones."""
    skew: float | None = None
    """Seconds between the last image and its nearest depth."""

    def __post_init__(self) -> None:
        self._queues: dict[Role, deque[Entry]] = {role: deque() for role in ("color", *RANGE_ROLES)}
        self._infos: dict[Role, dict[str, Message]] = {"color_info": {}, "depth_info": {}}
        self._lux: Entry | None = None
        self._last_stamp: int | None = None
        self._last_complete = -np.inf
        self._epoch = 0

    def jumps_back(self, color: Message) -> bool:
        return self._last_stamp is not None and stamp_ns(color) < self._last_stamp

    def add(self, role: Role, message: Message, arrival: float) -> None:
        """`arrival` is in seconds on any steady clock: the machine's for a node, the recorder's for a bag."""
        if role in ("tf", "tf_static"):
            self.transforms.add(message, static=role == "tf_static")
        elif role in self._infos:
            infos = self._infos[role]
            infos.pop(frame_of(message), None)
            infos[frame_of(message)] = message
            if len(infos) > MAX_INFOS:
                del infos[next(iter(infos))]
        elif role == "illuminance":
            self._lux = Entry(message, stamp_ns(message), arrival)
        else:
            self._enqueue(role, Entry(message, stamp_ns(message), arrival))

    def _enqueue(self, role: Role, entry: Entry) -> None:
        queue = self._queues[role]
        if role == "color":
            if self._last_stamp is not None and entry.stamp < self._last_stamp:
                self._restart((entry.stamp + self._last_stamp) // 2)
            self._last_stamp = entry.stamp
        elif queue and entry.stamp < queue[-1].stamp:
            queue.clear()
        queue.append(entry)
        while len(queue) > max(2, min(MAX_QUEUED, MAX_QUEUED_BYTES // max(len(entry.message.data), 1))):
            queue.popleft()
            self.dropped += role == "color"

    def _restart(self, boundary: int) -> None:
        """Forget what is stamped after `boundary`. What has arrived since the jump is stamped before it."""
        self._epoch += 1
        self._queues["color"].clear()
        for role in RANGE_ROLES:
            self._queues[role] = deque(entry for entry in self._queues[role] if entry.stamp <= boundary)
        self.transforms.forget_after(boundary)

    def newest(self, now: float) -> Pair | None:
        """For a live stream: the newest image that is complete, or that has waited long enough. Older ones drop."""
        colors, patience = self._queues["color"], self.settings.max_wait
        # While complete frames keep coming, an incomplete one between them is only skipped.
        starved = now - self._last_complete > 2 * patience
        fallback = None
        for entry in reversed(colors):
            pair = self._pair(entry)
            overdue = now - entry.arrival >= patience
            if pair.no_3d is None and (overdue or not pair.waiting):
                self._last_complete = now
                return self._take(pair)
            if fallback is None and pair.no_3d and starved and (overdue or not self.expects_ranges):
                fallback = pair
        return fallback and self._take(fallback)

    def oldest(self, now: float, patience: float) -> Pair | None:
        """For a recording: the oldest image, once nothing more can come for it. None is dropped."""
        colors = self._queues["color"]
        if not colors:
            return None
        pair = self._pair(colors[0])
        full = len(colors) >= min(MAX_QUEUED, MAX_QUEUED_BYTES // max(len(colors[-1].message.data), 1)) - 1
        return self._take(pair) if not pair.waiting or full or now - colors[0].arrival >= patience else None

    def _take(self, pair: Pair) -> Pair:
        while self._queues["color"].popleft() is not pair.color:
            self.dropped += 1
        if pair.ranges is not None:
            pair.ranges.used = True
        for role in RANGE_ROLES:
            queue = self._queues[role]
            while len(queue) > 1 and queue[1].stamp <= pair.color.stamp:
                queue.popleft()
        return pair

    def _pair(self, color: Entry) -> Pair:
        settings, name = self.settings, frame_of(color.message)
        fixed = settings.fixed_frame.lstrip("/")
        ranges, waiting, no_3d = self._ranges(color)
        color_info, depth_info = self._info("color_info", name, ranges), None
        to_color = to_fixed = None
        if no_3d is None and color_info is None:
            no_3d, waiting = Refusal(RefusalCode.NO_CALIBRATION, "No CameraInfo of the colour camera has come."), True
        try:
            if fixed not in ("", name):
                to_fixed = self.transforms.lookup(fixed, name, color.stamp)
            if ranges is not None and no_3d is None:
                depth_info = self._info("depth_info", frame_of(ranges.message), color)
                to_color = self._ranges_to_color(ranges, color, color_info, to_fixed)
        except TransformError as error:
            waiting = waiting or (error.pending and no_3d is None)
            no_3d = no_3d or Refusal(RefusalCode.NO_TRANSFORM, f"{str(error)[0].upper()}{str(error)[1:]}.")
        lux = None
        if self._lux is not None and abs(self._lux.arrival - color.arrival) <= LUX_SECONDS:
            lux = float(self._lux.message.illuminance)
        return Pair(
            color, settings, self._epoch, color_info, ranges, depth_info, to_color, to_fixed, lux, no_3d, waiting
        )

    def _ranges(self, color: Entry) -> tuple[Entry | None, bool, Refusal | None]:
        """The nearest depth image, or else cloud; whether a nearer one may yet come; and why there is none."""
        tolerance, waiting, skews = self.settings.max_skew * 1e9, self.expects_ranges, []
        for role in RANGE_ROLES:
            queue = [entry for entry in self._queues[role] if not (entry.used and self.settings.triggered)]
            if not queue:
                continue
            nearest = min(reversed(queue), key=lambda entry: abs(entry.stamp - color.stamp))
            skew = abs(nearest.stamp - color.stamp)
            # A stamp of zero was never set, unless the clock itself has only just started.
            if 0 in (nearest.stamp, color.stamp) and color.arrival > 1 and skew <= tolerance:
                message = "The stamps of the colour image and its depth are zero, so their skew is unknown."
                return None, False, Refusal(RefusalCode.NO_DEPTH, message)
            waiting = queue[-1].stamp < color.stamp - SAME_STAMP_NS
            if skew <= tolerance:
                self.skew = skew / 1e9
                return nearest, waiting and not self.settings.triggered, None
            skews.append(skew / 1e9)
        if not skews:
            return (
                None,
                waiting,
                Refusal(RefusalCode.NO_DEPTH, "No depth image or point cloud has come for this image."),
            )
        self.skew = min(skews)
        message = (
            f"The skew between the image and the nearest depth is {self.skew:.3f} s; max_skew is {tolerance / 1e9:g} s."
        )
        return None, waiting or self.settings.triggered, Refusal(RefusalCode.NO_DEPTH, message)

    def _info(self, role: Role, name: str, other: Entry | None) -> Message | None:
        """By frame, since a driver may put both calibrations on one topic; else the latest that is not `other`'s."""
        infos = self._infos[role]
        if name in infos:
            return infos[name]
        foreign = None if other is None else frame_of(other.message)
        shared = self._infos["color_info"].get(name) if role == "depth_info" and name != foreign else None
        return shared or next((info for key, info in reversed(infos.items()) if key != foreign), None)

    def _ranges_to_color(self, ranges: Entry, color: Entry, info: Message, to_fixed: Floats | None) -> Floats:
        name, source = frame_of(color.message), frame_of(ranges.message) or frame_of(color.message)
        try:
            matrix = self.transforms.lookup(name or source, source, ranges.stamp)
        except TransformError:
            if not self.settings.extrinsics_in_camera_info:
                raise
            rotation, shift = info_field(info, "r").reshape(3, 3).T, info_field(info, "p")[[3, 7, 11]] * -0.001
            if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3):
                raise
            matrix = rigid(rotation, shift)
        if to_fixed is None or abs(ranges.stamp - color.stamp) <= SAME_STAMP_NS:
            return matrix
        # The camera may have moved between the two exposures.
        then = self.transforms.lookup(self.settings.fixed_frame.lstrip("/"), name, ranges.stamp)
        return np.linalg.solve(to_fixed, then) @ matrix
