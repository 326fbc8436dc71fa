"""Images, folders, videos and bags as sources of frames."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2

from ..core.errors import InputError
from ..core.frame import Frame
from ..core.limits import check_image_size
from .bags.names import is_bag
from .images import IMAGE_SUFFIXES, read_image
from .profiles import Profile, Topics

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv"}
STILL_FRAME_ID = "camera_color_optical_frame"


@dataclass
class Source:
    frames: Iterator[Frame]
    length: int
    is_sequence: bool
    losses: list[str] = field(default_factory=list)
    """What could not be read. Complete once `frames` has ended."""


def find_inputs(path: Path, skip: Callable[[Path], bool] = lambda _: False) -> list[Path]:
    """`path` itself, or the images, videos and bags in and below a folder. Other files are passed over."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    found = list(_walk(path, skip, set())) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{path} holds no image, video or bag")
    return found


def _walk(path: Path, skip: Callable[[Path], bool], visited: set[Path]) -> Iterator[Path]:
    if not path.is_dir():
        if path.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES or (is_bag(path) and path.suffix != ".yaml"):
            yield path
    elif is_bag(path):
        yield path
    elif path.resolve() not in visited:
        visited.add(path.resolve())
        for child in sorted(path.iterdir()):
            if not child.name.startswith(".") and not skip(child):
                yield from _walk(child, skip, visited)


@contextmanager
def open_source(path: Path, profile: Profile, topics: Topics) -> Iterator[Source]:
    if is_bag(path):
        from .bags.frames import BagFrames  # Loading the message types would slow down a single image.
        from .bags.reader import Bag

        with Bag(path) as bag:
            frames = BagFrames(bag, profile, topics)
            yield Source(iter(frames), len(frames), True, bag.losses)
    elif path.suffix.lower() in VIDEO_SUFFIXES:
        video = cv2.VideoCapture(str(path.resolve()))
        try:
            if not video.isOpened():
                raise InputError(f"{path}: not a readable video: damaged, cut short or of an unknown format")
            try:
                check_image_size(int(video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(video.get(cv2.CAP_PROP_FRAME_HEIGHT)))
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            losses: list[str] = []
            length = max(0, int(video.get(cv2.CAP_PROP_FRAME_COUNT)))
            yield Source(_video_frames(video, path, length, losses), length, True, losses)
        finally:
            video.release()
    else:
        yield Source(iter([Frame(read_image(path), source=str(path), frame_id=STILL_FRAME_ID)]), 1, False)


def _video_frames(video: cv2.VideoCapture, path: Path, length: int, losses: list[str]) -> Iterator[Frame]:
    count = 0
    while (read := video.read())[0]:
        count += 1
        stamp = round(video.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
        yield Frame(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB), stamp_ns=stamp, source=str(path), frame_id=STILL_FRAME_ID)
    # Some containers only estimate their length.
    if count < 0.98 * length - 1 or not count:
        losses.append(f"{path} is damaged or cut short: {count} of its {length} frames are readable")
