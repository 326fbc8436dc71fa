"""What both nodes share: the lifecycle, the inputs, and a worker that always takes the newest frame."""

import threading
import time
import traceback
from dataclasses import replace
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.qos import QoSProfile

from ..core.errors import InputError, PerceptionError
from ..core.frame import Frame
from ..core.settings import Settings
from ..hazards.alarms import AlarmSettings
from ..io import fields
from ..io.frames import build_frame
from ..io.messages import Message
from ..io.node_settings import HazardNodeSettings, ModelSettings, StartSettings, WireNodeSettings
from ..io.pairing import Pair, Pairer, Role
from ..io.profiles import StreamSettings, read_profile
from ..io.views import Inspection, View
from ..pipeline import Inspector
from ..wires.settings import GroundingSettings
from .health import QUIET_SECONDS, FreezeWatch, Health, diagnose
from .inputs import Inputs
from .messages import build, message_class
from .parameters import Parameters

SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
REFRESH_SECONDS, REPORT_SECONDS, POLL_SECONDS, LOG_SECONDS = 0.2, 1.0, 0.02, 5.0
RESULT_QUEUE = 10
FROZEN = "The camera is frozen: it has sent the same image for two seconds."
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"
ALL_GROUPS: tuple[type[Settings], ...] = (WireNodeSettings, HazardNodeSettings, GroundingSettings, AlarmSettings)


class CameraNode(LifecycleNode):
    """Callbacks only queue messages. Decoding, inspection and all publishing of results happen in one worker."""

    views: tuple[View, ...]

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.parameters = Parameters(self)
        self.profile = read_profile(self.parameters.declare(StartSettings(), read_only=True).camera)
        self.parameters.declare(ModelSettings())
        self.parameters.declare(self.profile.stream)
        self.declare_own()
        self.parameters.finish(ALL_GROUPS)
        self.inspector: Inspector | None = None
        self.health = Health()
        self.outputs: dict[str, Any] = {}
        self.steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._arrived = threading.Condition()
        self._pairer = Pairer(self.profile.stream)
        self._inputs: Inputs | None = None
        self._worker: threading.Thread | None = None
        self._own_timers: list[Any] = []

    # What a node of its own kind supplies.

    def declare_own(self) -> None:
        raise NotImplementedError

    def load(self, settings: ModelSettings) -> Inspector:
        """Load the model, and create the outputs that are not in `views`."""
        raise NotImplementedError

    def unload(self) -> None:
        pass

    @property
    def max_rate(self) -> float:
        raise NotImplementedError

    @property
    def stream(self) -> StreamSettings:
        return self.parameters[StreamSettings]

    @property
    def patience(self) -> float:
        """Seconds without a frame after which `withdraw` is called; 0 for never."""
        return self.stream.silence_timeout

    def inspect(self, frame: Frame, inspector: Inspector) -> Inspection:
        """Inspect a frame, and publish what is not in `views`."""
        raise NotImplementedError

    def withdraw(self, reason: str) -> None:
        """Tell subscribers that the last results no longer hold."""
        raise NotImplementedError

    # The lifecycle.

    def on_configure(self, _state: object) -> TransitionCallbackReturn:
        try:
            self.inspector = self.load(self.parameters[ModelSettings])
        except PerceptionError as error:
            self.get_logger().error(str(error))
            return FAILURE
        self.parameters.locked = ModelSettings
        for view in self.views:
            self.advertise(view.topic, view.type, 2 if view.costly else RESULT_QUEUE)
        self.advertise("/diagnostics", DIAGNOSTICS, RESULT_QUEUE)
        return SUCCESS

    def on_activate(self, _state: object) -> TransitionCallbackReturn:
        assert self.inspector is not None
        self.inspector.locator.reset()
        self.health, self._pairer = Health(), Pairer(self.stream)
        self._inputs = Inputs(self, self.profile.topics, self._receive)
        for period, callback in ((REFRESH_SECONDS, self._inputs.refresh), (REPORT_SECONDS, self._report)):
            self._own_timers.append(self.create_timer(period, callback, clock=self.steady_clock))
        self._worker = threading.Thread(target=self._work, args=(self.inspector, self._inputs), daemon=True)
        self._worker.start()
        self.get_logger().info(f"Listening to {self._inputs.names['color']}")
        return SUCCESS

    def on_deactivate(self, _state: object) -> TransitionCallbackReturn:
        if self._inputs is not None and self._worker is not None:
            with self._arrived:
                inputs, self._inputs = self._inputs, None
                self._arrived.notify()
            self._worker.join()
            inputs.close()
            while self._own_timers:
                self.destroy_timer(self._own_timers.pop())
            self._pairer, self._worker = Pairer(self.stream), None
            self.withdraw("The node is not active.")
        return SUCCESS

    def on_cleanup(self, state: object) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        self.unload()
        while self.outputs:
            self.destroy_publisher(self.outputs.popitem()[1])
        self.inspector, self.parameters.locked = None, None
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    @property
    def is_working(self) -> bool:
        return self._inputs is not None

    # Publishing.

    def advertise(self, topic: str, type_name: str, quality: int | QoSProfile) -> None:
        self.outputs[topic] = self.create_publisher(message_class(type_name), topic, quality)

    def send(self, topic: str, type_name: str, content: fields.Fields) -> None:
        self.outputs[topic].publish(build(type_name, content))

    def header_now(self) -> fields.Fields:
        frame_id = self.health.last.frame_id if self.health.last else self.stream.fixed_frame
        return fields.header(self.get_clock().now().nanoseconds, frame_id)

    # Input and work.

    def _receive(self, role: Role, message: Message) -> None:
        now = time.monotonic()
        if role in self.health.arrivals:
            self.health.arrivals[role].append(now)
        with self._arrived:
            self._pairer.add(role, message, now)
            self._arrived.notify()

    def _next_pair(self, inputs: Inputs, not_before: float) -> Pair | None:
        with self._arrived:
            self._pairer.settings = self.stream
            self._pairer.expects_ranges = bool(inputs.published & {"depth", "points"})
            now = time.monotonic()
            pair = self._pairer.newest(now) if now >= not_before else None
            if pair is None:
                self._arrived.wait(POLL_SECONDS)
            return pair

    def _work(self, inspector: Inspector, inputs: Inputs) -> None:
        freeze, epoch, not_before = FreezeWatch(), 0, 0.0
        last_output = last_notice = time.monotonic()
        while self._inputs is inputs:
            pair, now = self._next_pair(inputs, not_before), time.monotonic()
            if pair is not None:
                if pair.epoch != epoch:
                    epoch = pair.epoch
                    inspector.locator.reset()
                frozen = freeze.is_frozen(pair.color.message, pair.color.arrival) and not pair.settings.triggered
                if self._process(pair, inspector, inputs, frozen):
                    last_output, last_notice = time.monotonic(), 0.0
                    # Counted from the last due time, so that a camera at just the limit loses no frame to jitter.
                    period = 1 / self.max_rate if self.max_rate else 0.0
                    not_before = max(not_before + period, now + 0.8 * period)
                    continue
            if self.patience and now - last_output > self.patience and now - last_notice > REPORT_SECONDS:
                last_notice = now
                self.withdraw(self._why_silent(inputs, now - last_output))
            # A camera that captures on demand is silent only if its driver is not there.
            timeout = self.stream.silence_timeout
            overdue = now - last_output > (timeout if timeout and self.health.last else QUIET_SECONDS)
            self.health.silent = overdue and (bool(timeout) or "color" not in inputs.published)

    def _why_silent(self, inputs: Inputs, seconds: float) -> str:
        if time.monotonic() - self.health.fault_time < seconds:
            return f"No usable image has come for {seconds:.1f} s. {self.health.fault}"
        return f"No image has come on {inputs.names['color']} for {seconds:.1f} s."

    def _process(self, pair: Pair, inspector: Inspector, inputs: Inputs, frozen: bool) -> bool:
        health = self.health
        try:
            frame = build_frame(pair, "", inputs.names["color"], inputs.names["depth"])
            seen = self.inspect(replace(frame, cannot_see=FROZEN) if frozen else frame, inspector)
            for view in self.views:
                if not view.costly or self.outputs[view.topic].get_subscription_count():
                    content = view.build(seen)
                    if content is not None:
                        self.send(view.topic, view.type, content)
        except Exception as error:  # One frame must never take an unattended robot's eyes with it.
            health.unusable += 1
            health.fault, health.fault_time = f"A frame was dropped: {error}.", time.monotonic()
            detail = health.fault if isinstance(error, InputError) else traceback.format_exc()
            self.get_logger().warning(
                detail, throttle_duration_sec=LOG_SECONDS, throttle_time_source_type=self.steady_clock
            )
            return False
        health.last, health.silent = seen.result, False
        health.outputs.append(time.monotonic())
        health.latencies.append(time.monotonic() - pair.color.arrival)
        health.age = (self.get_clock().now().nanoseconds - pair.color.stamp) / 1e9
        return True

    def _report(self) -> None:
        assert self._inputs is not None
        status, explanation = diagnose(self.health, self._inputs, self._pairer)
        if explanation:
            self.get_logger().warning(
                explanation, throttle_duration_sec=LOG_SECONDS, throttle_time_source_type=self.steady_clock
            )
        status["name"] = self.get_fully_qualified_name()
        self.send("/diagnostics", DIAGNOSTICS, {"header": self.header_now(), "status": [status]})
