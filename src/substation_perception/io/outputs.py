"""The folder that `substation inspect` fills."""

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..core.errors import InputError, PerceptionError
from ..core.frame import Frame
from ..core.result import Result
from .images import write_image
from .overlay import draw_overlay
from .views import matched_cloud

RESULTS, OVERLAYS, CLOUDS, RECORDING = "results.jsonl", "overlays", "clouds", "recording"
MAX_NAME = 60


def check_free(folder: Path, names: Iterable[str], overwrite: bool) -> list[Path]:
    """The earlier outputs among `names`, which only `overwrite` allows."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out {folder} is a file, not a folder")
    earlier = [folder / name for name in names if (folder / name).exists()]
    if earlier and not overwrite:
        raise InputError(f"{earlier[0]} already exists: choose another --out, or add --overwrite")
    return earlier


def remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


class JsonLines:
    """Holds only whole lines, however the run ends."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb", buffering=0)
        self.count = 0

    def write(self, content: object) -> None:
        line, start = memoryview(f"{json.dumps(content, allow_nan=False)}\n".encode()), self._file.tell()
        try:
            while line:
                line = line[self._file.write(line) :]
        except BaseException:
            self._file.truncate(start)
            raise
        self.count += 1

    def close(self) -> None:
        self._file.close()


def output_name(line: int, source: str) -> str:
    """Starts with the number of the frame's line in the results, so that no two frames share a name."""
    stem = re.sub(r"[^\w.-]+", "_", Path(source).stem)[:MAX_NAME]
    return f"{line:06d}_{stem}"


def write_overlay(path: Path, frame: Frame, result: Result) -> None:
    write_image(path, draw_overlay(frame, result).picture)


def write_cloud(path: Path, frame: Frame, result: Result) -> None:
    """The matched points with their colour, `wire_id` and `damage`, if there are any."""
    points, colours, ids, damage = matched_cloud(frame, result)
    if not len(points):
        return
    try:
        import open3d
    except ImportError as error:
        raise PerceptionError(f"no clouds are written: Open3D needs libusb-1.0, libGL and libEGL ({error})") from None
    cloud = open3d.t.geometry.PointCloud(points)
    cloud.point.colors = colours
    cloud.point.wire_id, cloud.point.damage = ids.astype(np.int32)[:, None], damage.astype(np.int32)[:, None]
    path.parent.mkdir(exist_ok=True)
    if not open3d.t.io.write_point_cloud(str(path), cloud):
        raise OSError(0, "it could not be written", str(path))
