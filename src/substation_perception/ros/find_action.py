"""The `grounding/find` action."""

import math
import threading
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from substation_msgs.action import FindGroundingTarget

from ..core.errors import InputError
from ..core.refusal import Refusal
from ..io.fields import Fields
from ..io.views import target_fields
from ..wires.locator import Locator
from ..wires.search import Search
from ..wires.settings import GroundingSettings
from ..wires.targeting import Choice
from .messages import fill

if TYPE_CHECKING:
    from .camera_node import CameraNode

DEFAULT_TIMEOUT, CHECK_SECONDS, MAX_GOALS, RESULT_SECONDS = 10.0, 0.03, 8, 60


@dataclass(eq=False)
class _Goal:
    handle: Any
    search: Search
    header: Fields
    started: float = field(default_factory=time.monotonic)
    done: Future = field(default_factory=Future)
    pending: Choice | None = None
    """What the worker has chosen for the frame that it is still on."""
    reported: Choice | None = None


class FindServer:
    """The worker thread feeds each goal's search; the executor's thread answers."""

    def __init__(self, node: "CameraNode", locator: Locator) -> None:
        self._node, self._locator = node, locator
        self._goals: list[_Goal] = []
        self._lock = threading.Lock()
        self._timer = node.create_timer(CHECK_SECONDS, self._check, clock=node.steady_clock)
        self._timer.cancel()
        self._server = ActionServer(
            node,
            FindGroundingTarget,
            "grounding/find",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=RESULT_SECONDS,
        )

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._server.destroy()

    def before_frame(self) -> None:
        with self._lock:
            for goal in self._goals:
                if goal.search.targeter not in self._locator.searches:
                    goal.search.targeter.follow(self._locator.targeter)
            self._locator.searches = {
                goal.search.targeter: lambda choice, goal=goal: setattr(goal, "pending", choice)  # type: ignore[misc]
                for goal in self._goals
            }

    def after_frame(self, header: Fields, overruled: Refusal | None) -> None:
        with self._lock:
            for goal in self._goals:
                choice = Choice(None, (), overruled) if overruled else goal.pending
                if choice is not None:
                    goal.search.see(choice)
                    goal.header, goal.pending = header, None
        if not self._node.is_working:
            self._check()

    def _search(self, request: Any) -> Search:
        if not (0 <= request.timeout < math.inf and request.max_sigma >= 0):
            raise InputError("timeout and max_sigma must be finite and not negative")
        low, high = ((corner.x, corner.y, corner.z) for corner in (request.region_min, request.region_max))
        settings = self._node.parameters[GroundingSettings]
        return Search(settings, request.wire_id or None, (low, high), request.max_sigma or None)

    def _accept(self, request: Any) -> GoalResponse:
        try:
            if not self._node.is_working or len(self._goals) >= MAX_GOALS:
                raise InputError(f"the node is not active, or already has {MAX_GOALS} goals")
            self._search(request)
        except InputError as error:
            self._node.get_logger().warning(f"A goal was rejected: {error}")
            return GoalResponse.REJECT
        return GoalResponse.ACCEPT

    async def _execute(self, handle: Any) -> Any:
        goal = _Goal(handle, self._search(handle.request), self._node.header_now())
        with self._lock:
            self._goals.append(goal)
        self._timer.reset()
        choice = await goal.done
        (handle.canceled if handle.is_cancel_requested else handle.succeed if choice.target else handle.abort)()
        target = target_fields(goal.header, choice.target, choice.refusal)
        poses = {name: {"header": goal.header, "pose": target[name]} for name in ("pose", "pre_approach")}
        return fill(FindGroundingTarget.Result(), {"target": target, "approach": target.get("approach", {}), **poses})

    def _check(self) -> None:
        with self._lock:
            for goal in list(self._goals):
                search, elapsed = goal.search, time.monotonic() - goal.started
                if goal.reported is not search.latest:
                    goal.reported = latest = search.latest
                    current = target_fields(goal.header, latest.target, latest.refusal)
                    feedback = fill(FindGroundingTarget.Feedback(), {"current": current, "elapsed": elapsed})
                    feedback.eligible_wires = [target.wire_id for target in latest.candidates]
                    goal.handle.publish_feedback(feedback)
                ended = goal.handle.is_cancel_requested or not self._node.is_working
                answer = None if ended else search.answer()
                if answer is not None or ended or elapsed > (goal.handle.request.timeout or DEFAULT_TIMEOUT):
                    self._goals.remove(goal)
                    goal.done.set_result(answer or search.give_up())
            if not self._goals:
                self._timer.cancel()
