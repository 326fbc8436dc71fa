"""Runs the pipeline over one input, and judges each frame."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..core.allocator import keep_buffers
from ..core.errors import CutShortError, InputError
from ..core.frame import Frame
from ..core.resources import shipped_model
from ..core.result import Result
from ..inference.manifest import Task, read_manifest
from ..io.profiles import Profile, Topics
from ..pipeline import Inspector
from .gallery import Gallery
from .judge import Judged, Outcome, Thresholds, judge
from .overlap import LOWEST_SCORE
from .relight import relight
from .truth import open_labelled

MODEL_OPTIONS: dict[Task, str] = {"wires": "wire_model", "hazards": "hazard_model"}


@dataclass(frozen=True)
class Job:
    path: Path
    tasks: tuple[Task, ...]
    profile: Profile
    topics: Topics
    inspector: dict[str, Any]
    """`Inspector`'s options for models, calibration, threads and device."""
    split: str = "val"
    labels: Path | None = None
    condition: str | None = None
    live: bool = False
    pictures: bool = True
    progress: bool = True

    def model(self, task: Task) -> Path:
        return Path(self.inspector.get(MODEL_OPTIONS[task]) or shipped_model(task))

    @property
    def thresholds(self) -> Thresholds:
        return {"damage" if t == "wires" else t: read_manifest(self.model(t), t).thresholds for t in self.tasks}


@dataclass
class Evaluated:
    path: Path
    frames: list[Judged] = field(default_factory=list)
    is_sequence: bool = False
    gallery: Gallery = field(default_factory=Gallery)
    losses: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unusable: bool = False


def _direct(job: Job, is_sequence: bool) -> Callable[[Frame], Outcome]:
    """One inspector for each task, side by side as with the nodes, so that each has its own time."""
    settings: dict[str, Any] = {
        "settings": job.profile.grounding,
        "alarm_settings": job.profile.alarms,
        "min_score": LOWEST_SCORE,
    }
    inspectors = {task: Inspector([task], **settings | job.inspector) for task in job.tasks}

    results: dict[str, Result] = {}

    def timed(task: Task, frame: Frame) -> float:
        start, inspector = time.perf_counter(), inspectors[task]
        results[task] = inspector.track(frame) if is_sequence else inspector.inspect_frame(frame)
        return time.perf_counter() - start

    def outcome(frame: Frame) -> Outcome:
        with ThreadPoolExecutor(len(job.tasks) if inspectors[job.tasks[0]].side_by_side else 1) as pool:
            seconds = dict[str, float](zip(job.tasks, pool.map(partial(timed, frame=frame), job.tasks), strict=True))
        result = results.get("wires") or results["hazards"]
        hazards = results.get("hazards", result)
        return Outcome(replace(result, hazards=hazards.hazards, alarms=hazards.alarms), seconds)

    return outcome


def evaluate(job: Job) -> Evaluated:
    keep_buffers(64)
    evaluated, thresholds = Evaluated(job.path), job.thresholds
    try:
        with open_labelled(job.path, job.split, job.labels, job.profile, job.topics) as source:
            evaluated = Evaluated(job.path, [], source.is_sequence, Gallery(), source.losses, source.notes)
            if job.live:
                from ..ros.replay import replay

                outcome_of = replay(job)
            else:
                outcome_of = _direct(job, source.is_sequence)
            frames = tqdm(
                source.frames, total=source.length, unit="frame", leave=False, disable=not job.progress or None
            )
            for number, (frame, truth) in enumerate(frames):
                if job.condition:  # The light meter's reading and the true range no longer hold.
                    frame = replace(frame, rgb=relight(frame.rgb, job.condition, number), lux=None)
                    truth = replace(truth, light_range=None)
                outcome = outcome_of(frame)
                evaluated.frames.append(judge(frame, truth, outcome, thresholds))
                if job.pictures:
                    evaluated.gallery.add(frame, truth, outcome.result, evaluated.frames[-1], thresholds)
    except InputError as error:
        evaluated.losses.append(str(error))
        evaluated.unusable = not isinstance(error, CutShortError)
    return evaluated
