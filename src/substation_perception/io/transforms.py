"""A tree of coordinate frames over time, fed with tf2's messages."""

from bisect import bisect_left
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.geometry import rigid, rotation_from_quaternion
from .messages import Message, frame_of, stamp_ns

KEPT_NS = 10 * 10**9
JUMP_NS = 10**9
MAX_GAP_NS = 2 * 10**9
"""A moving link is not interpolated across a longer silence."""
MAX_FRAMES = 2000


class TransformError(InputError):
    """`pending` says that a later message may still supply the transform."""

    def __init__(self, message: str, pending: bool = False) -> None:
        super().__init__(message)
        self.pending = pending


@dataclass
class _Link:
    parent: str
    static: bool
    stamps: list[int] = field(default_factory=list)
    poses: list[Floats] = field(default_factory=list)
    """Translation and quaternion, seven values each."""


class Transforms:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, message: Message, static: bool) -> None:
        """Take in a TFMessage. Transforms that are not rigid motions are ignored, as tf2 ignores them."""
        for stamped in message.transforms:
            move, turn = stamped.transform.translation, stamped.transform.rotation
            pose = np.array([move.x, move.y, move.z, turn.x, turn.y, turn.z, turn.w])
            child, parent, stamp = stamped.child_frame_id.lstrip("/"), frame_of(stamped), stamp_ns(stamped)
            if not (np.abs(pose) < 1e9).all() or abs(pose[3:] @ pose[3:] - 1) > 0.02 or child == parent:
                continue
            link = self._links.get(child)
            if link is None and len(self._links) >= MAX_FRAMES:
                continue
            if link is None or static or link.static or link.parent != parent or stamp < link.stamps[-1] - JUMP_NS:
                link = self._links[child] = _Link(parent, static)
            place = bisect_left(link.stamps, stamp)
            same = slice(place, place + (link.stamps[place : place + 1] == [stamp]))
            link.stamps[same], link.poses[same] = [stamp], [pose]
            old = bisect_left(link.stamps, link.stamps[-1] - KEPT_NS)
            del link.stamps[:old], link.poses[:old]

    def forget_after(self, stamp: int) -> None:
        """Drop the motion recorded before the clock jumped back."""
        self._links = {name: link for name, link in self._links.items() if link.static or link.stamps[-1] < stamp}

    def lookup(self, target: str, source: str, stamp: int) -> Floats:
        """The 4×4 matrix that takes points from `source` to `target` at `stamp`. Motion is never extrapolated."""
        up_source, up_target = self._ancestors(source), self._ancestors(target)
        common = next((name for name in up_source if name in up_target), None)
        if common is None:
            known = ", ".join(sorted({*self._links, *(link.parent for link in self._links.values())})[:12])
            raise TransformError(
                f"no transform connects {source!r} to {target!r} (known frames: {known or 'none'})", True
            )
        from_source, from_target = np.eye(4), np.eye(4)
        for name in up_source[: up_source.index(common)]:
            from_source = self._at(name, stamp) @ from_source
        for name in up_target[: up_target.index(common)]:
            from_target = self._at(name, stamp) @ from_target
        return np.linalg.solve(from_target, from_source)

    def _ancestors(self, name: str) -> list[str]:
        names = [name]
        while names[-1] in self._links and self._links[names[-1]].parent not in names:
            names.append(self._links[names[-1]].parent)
        return names

    def _at(self, child: str, stamp: int) -> Floats:
        link = self._links[child]
        after = 0 if link.static else bisect_left(link.stamps, stamp)
        name = f"the transform from {child!r} to {link.parent!r}"
        if after == len(link.stamps):
            raise TransformError(f"{name} ends {(stamp - link.stamps[-1]) / 1e9:.3f} s before the image", True)
        pose = link.poses[after]
        if not link.static and link.stamps[after] != stamp:
            if after == 0:
                raise TransformError(f"{name} starts {(link.stamps[0] - stamp) / 1e9:.3f} s after the image")
            before, gap = link.poses[after - 1], link.stamps[after] - link.stamps[after - 1]
            if gap > MAX_GAP_NS and not np.allclose(before, pose, atol=1e-4):
                raise TransformError(f"{name} is missing for {gap / 1e9:.1f} s around the image")
            share = (stamp - link.stamps[after - 1]) / gap
            pose = np.concatenate([before[:3] + share * (pose[:3] - before[:3]), _slerp(before[3:], pose[3:], share)])
        return rigid(rotation_from_quaternion(pose[3:]), pose[:3])


def _slerp(start: Floats, stop: Floats, share: float) -> Floats:
    """Not normalised."""
    stop = stop if start @ stop >= 0 else -stop
    angle = max(float(np.arccos(min(1.0, float(start @ stop)))), 1e-6)
    return (np.sin((1 - share) * angle) * start + np.sin(share * angle) * stop) / angle
