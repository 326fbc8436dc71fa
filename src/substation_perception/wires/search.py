"""One request for a settled target, as the `grounding/find` action makes it."""

from collections import deque

import numpy as np

from ..core.errors import InputError
from ..core.refusal import Refusal, RefusalCode
from .settings import NOT_SET, GroundingSettings, Vector
from .targeting import Choice, Targeter


class Search:
    """A request can only narrow what the node's own settings allow."""

    def __init__(
        self,
        settings: GroundingSettings,
        wire_id: int | None = None,
        region: tuple[Vector, Vector] = (NOT_SET, NOT_SET),
        max_sigma: float | None = None,
    ) -> None:
        asked = settings.changed(region_min=region[0], region_max=region[1])
        if asked.has_region and settings.has_region:
            low, high = np.maximum(region[0], settings.region_min), np.minimum(region[1], settings.region_max)
            if (low >= high).any():
                raise InputError("the region lies outside the node's own")
            asked = asked.changed(region_min=low.tolist(), region_max=high.tolist())
        asked = asked if asked.has_region else settings
        if max_sigma is not None:
            asked = asked.changed(max_sigma=min(max_sigma, settings.max_sigma))
        self.targeter = Targeter(asked, wire_id)
        self.latest = Choice(None, (), Refusal(RefusalCode.STALE_INPUT, "No image has come since the request."))
        self._eligible: deque[tuple[int, ...]] = deque(maxlen=settings.settle_frames)

    def see(self, choice: Choice) -> None:
        self.latest = choice
        self._eligible.append(tuple(target.wire_id for target in choice.candidates))

    def answer(self) -> Choice | None:
        """The settled target, or the refusal to choose between wires. None while it is too early to say."""
        target = self.latest.target
        if target is None or not target.settled or len(self._eligible) < self.targeter.settings.settle_frames:
            return None
        # A second wire counts even if it was eligible for only a moment.
        most = max(self._eligible, key=len)
        if len(most) == 1:
            return self.latest
        message = f"Wires {', '.join(map(str, sorted(most)))} are all eligible: name one, or a region around one."
        return Choice(None, self.latest.candidates, Refusal(RefusalCode.AMBIGUOUS, message))

    def give_up(self) -> Choice:
        unsettled = Refusal(RefusalCode.TOO_UNCERTAIN, "The target had not settled in time.")
        return Choice(None, self.latest.candidates, self.latest.refusal or unsettled)
