"""Frames together with what is known to be in them, from a dataset or a bag."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..core.arrays import Floats, Indices, Mask
from ..core.camera import Camera
from ..core.errors import InputError
from ..core.frame import Frame
from ..core.labels import DAMAGE_CLASSES, HAZARD_CLASSES
from ..core.result import Detection
from ..datasets.coco import annotation_files, read_coco
from ..datasets.example import Example, Split, read_ids, read_mask
from ..datasets.formats import read_split
from ..datasets.yolo import beside
from ..io.bags.frames import BagFrames
from ..io.bags.names import is_bag
from ..io.bags.part import Record
from ..io.bags.reader import Bag
from ..io.bags.types import deserialize
from ..io.images import decode_file, decode_picture, read_image
from ..io.messages import stamp_ns
from ..io.profiles import Profile, Topics
from ..simulation.dataset import TRUTH_FORMAT
from ..simulation.recording import TRUTH_DAMAGE, TRUTH_SCENE, TRUTH_WIRES

MAX_WAITING = 256


@dataclass(frozen=True, eq=False)
class Truth:
    """None stands for what is not labelled."""

    boxes: tuple[Detection, ...] = ()
    classes: tuple[str, ...] = ()
    """The classes whose boxes are all labelled."""
    wire_ids: Indices | None = None
    damage_mask: Mask | None = None
    axes: list[Floats] | None = None
    """Of the wires, in the camera's optical frame."""
    light_range: str | None = None


@dataclass
class Labelled:
    frames: Iterator[tuple[Frame, Truth]]
    length: int
    is_sequence: bool
    losses: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def example_truth(example: Example, classes: tuple[str, ...], shape: tuple[int, ...]) -> Truth:
    wires, _, damage = example.masks
    ids = None if wires is None else read_ids(wires, shape)
    if ids is not None and isinstance(wires, Path) and damage is None and (ids[ids > 0] == ids.max()).all():
        ids = cv2.connectedComponents((ids > 0).view(np.uint8))[1]  # One value for all wires: take the pieces.
    return Truth(example.detections(shape), classes, ids, None if damage is None else read_mask(damage, shape))


def _facts(text: str | bytes, origin: object) -> dict[str, Any]:
    try:
        facts: dict[str, Any] = json.loads(text)
        if facts["format"] != TRUTH_FORMAT:
            raise InputError(f"{origin} has truth format {facts['format']}; this release reads {TRUTH_FORMAT}")
        facts["axes"] = [np.reshape(wire["axis"], (-1, 3)) for wire in facts["wires"]]
        facts["boxes"] = tuple(Detection(d["label"], 1.0, tuple(d["box"])) for d in facts["damage"] if d["box"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{origin} is not the simulator's truth: {error!r}") from None
    return facts


def _dataset_frames(split: Split, losses: list[str]) -> Iterator[tuple[Frame, Truth]]:
    for example in split.examples:
        try:
            frame = Frame(read_image(example.image), source=str(example.image))
            truth = example_truth(example, split.classes, frame.rgb.shape)
            facts_file = beside(example.image, "truth").with_suffix(".json")
            if facts_file.is_file():  # The simulator's datasets have depth and 3D truth too.
                facts = _facts(facts_file.read_bytes(), facts_file)
                depth = decode_file(beside(example.image, "depth").with_suffix(".png"), cv2.IMREAD_UNCHANGED)
                camera = Camera(**facts["camera"] | {"distortion": tuple(facts["camera"]["distortion"])})
                frame = replace(frame, depth=np.where(depth > 0, depth * np.float32(0.001), math.nan), camera=camera)
                truth = replace(truth, axes=facts["axes"], light_range=facts["range"])
        except InputError as error:
            losses.append(str(error))
        else:
            yield frame, truth


def labels_beside(bag: Path) -> Path | None:
    """`NAME.labels`, an unpacked export, or `NAME.labels.json`, beside a bag called NAME or NAME.mcap."""
    bag = bag.resolve()
    places = (bag.with_name(name + suffix) for name in (bag.name, bag.stem) for suffix in (".labels", ".labels.json"))
    return next((place for place in places if place.exists()), None)


def _bag_frames(frames: BagFrames, labels: Split | None, losses: list[str]) -> Iterator[tuple[Frame, Truth]]:
    by_stamp = {int(e.image.stem): e for e in labels.examples if e.image.stem.isdecimal()} if labels else {}
    waiting: dict[int, dict[str, Any]] = {}

    def listen(record: Record) -> None:
        message, topic = deserialize(record), record.channel.topic
        content = _facts(message.data, topic) if topic == TRUTH_SCENE else message
        waiting.setdefault(content["stamp_ns"] if topic == TRUTH_SCENE else stamp_ns(message), {})[topic] = content
        if len(waiting) > MAX_WAITING:
            del waiting[next(iter(waiting))]

    for frame in frames.frames({} if labels else dict.fromkeys((TRUTH_SCENE, TRUTH_WIRES, TRUTH_DAMAGE), listen)):
        known = waiting.pop(frame.stamp_ns or 0, {})
        if labels and frame.stamp_ns in by_stamp:
            yield frame, example_truth(by_stamp.pop(frame.stamp_ns), labels.classes, frame.rgb.shape)
        elif len(known) == 3:
            facts = known[TRUTH_SCENE]
            wires, damage = (
                decode_picture(bytes(known[t].data), cv2.IMREAD_UNCHANGED) for t in (TRUTH_WIRES, TRUTH_DAMAGE)
            )
            classes = DAMAGE_CLASSES + HAZARD_CLASSES * bool(facts.get("hazard_free"))
            yield frame, Truth(facts["boxes"], classes, wires, damage > 0, facts["axes"], facts["range"])
        else:
            yield frame, Truth()
    if labels and (unmatched := len(by_stamp) + sum(not e.image.stem.isdecimal() for e in labels.examples)):
        losses.append(
            f"{frames.bag.path}: {unmatched} labelled images are not named after the stamp of one of its frames"
        )


@contextmanager
def open_labelled(path: Path, split: str, labels: Path | None, profile: Profile, topics: Topics) -> Iterator[Labelled]:
    labelled: Split | None
    if not is_bag(path):
        labelled, losses = read_split(path, split), list[str]()
        yield Labelled(_dataset_frames(labelled, losses), len(labelled.examples), False, losses, _notes(labelled, path))
        return
    labels = labels or labels_beside(path)
    if labels is not None and not annotation_files(labels):
        raise InputError(f"{labels} holds no COCO annotations: give the .json file, or the unpacked export")
    labelled = read_coco(labels, "all", need_images=False) if labels else None
    with Bag(path) as bag:
        frames = BagFrames(bag, profile, topics)
        yield Labelled(
            _bag_frames(frames, labelled, bag.losses), len(frames), True, bag.losses, _notes(labelled, labels)
        )


def _notes(labels: Split | None, path: Path | None) -> list[str]:
    uncorrected = labels is not None and labels.model_labelled
    return [
        f"The labels in {path} are model-labelled proposals, so scores against them flatter that model."
    ] * uncorrected
