"""Datasets in YOLO's layout: `images/`, with `labels/` or mask folders beside it."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.settings import read_yaml
from ..io.images import list_images
from .example import MASK_FOLDERS, SPLIT_NAMES, Example, Split

COORDINATE_SLACK = 0.05


def read_yolo(dataset: Path, split: str) -> Split:
    """`dataset` is a `data.yaml`, the folder that holds one, or a folder with `images/SPLIT` and `masks/SPLIT`."""
    description = dataset / "data.yaml" if dataset.is_dir() else dataset
    content = read_yaml(description) if description.exists() else {split: f"images/{split}"}
    classes = _class_names(content.get("names", []), description)
    examples: list[Example] = []
    for folder in _image_folders(description, content, split):
        labels = beside(folder, "labels")
        masks = [beside(folder, name) for name in MASK_FOLDERS]
        if not (labels.is_dir() if classes else masks[0].is_dir()):
            raise InputError(f"{folder} has no labels: {labels if classes else masks[0]} is missing")
        for image in list_images(folder):
            name = image.relative_to(folder)
            boxes, names = _read_labels(labels / name.with_suffix(".txt"), classes) if classes else ([], ())
            files = tuple(_mask_file(mask, name) for mask in masks)
            examples.append(Example(image, np.reshape(boxes, (-1, 4)), names, files))
    if not examples:
        raise InputError(f"{dataset}: the split `{split}` has no images")
    return Split(tuple(examples), classes)


def _class_names(names: Any, description: Path) -> tuple[str, ...]:
    if isinstance(names, dict):
        by_number = {str(number): name for number, name in names.items()}
        names = [by_number.get(str(number)) for number in range(len(names))]
    if not isinstance(names, list) or None in names:
        raise InputError(f"{description}: `names` must be a list, or a map numbered from 0")
    return tuple(map(str, names))


def _image_folders(description: Path, content: dict[str, Any], split: str) -> list[Path]:
    entry = next(filter(None, map(content.get, SPLIT_NAMES.get(split, (split,)))), None)
    if entry is None:
        raise InputError(f"{description} has no split `{split}`")
    roots = (description.parent / str(content.get("path") or ""), description.parent)
    folders = []
    for name in map(str, entry if isinstance(entry, list) else [entry]):
        name = name.replace("\\", "/")
        # Roboflow writes ../train/images for a folder that lies beside the file.
        places = [root / path for path in (name.removeprefix("../"), name) for root in roots]
        folder = next((place for place in places if place.is_dir()), None)
        if folder is None:
            raise InputError(f"{description}: the folder `{name}` of the split `{split}` does not exist")
        folders.append(folder)
    return folders


def beside(images: Path, name: str) -> Path:
    """The path with its last `images` replaced by `name`."""
    parts = list(images.parts)
    if "images" not in parts:
        return images if name == "labels" else images / name
    parts[len(parts) - 1 - parts[::-1].index("images")] = name
    return Path(*parts)


def _mask_file(folder: Path, image: Path) -> Path | None:
    if not folder.is_dir():
        return None
    path = folder / image.with_suffix(".png")
    if not path.is_file():
        raise InputError(f"{path} is missing: each image needs its mask")
    return path


def _read_labels(path: Path, classes: tuple[str, ...]) -> tuple[list[Floats], tuple[str, ...]]:
    if not path.exists():
        return [], ()
    boxes, names = [], []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        if not line.strip():
            continue
        try:
            index, box = _read_row(line, len(classes))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        boxes.append(box)
        names.append(classes[index])
    return boxes, tuple(names)


def _read_row(line: str, class_count: int) -> tuple[int, Floats]:
    index, *values = map(float, line.split())
    if index not in range(class_count):
        raise ValueError(f"class {index:g} is not one of the dataset's 0 to {class_count - 1}")
    if len(values) < 4 or len(values) % 2:
        raise ValueError("expected a class and then `x y width height` or a polygon's points")
    if not all(math.isfinite(value) and abs(value - 0.5) <= 0.5 + COORDINATE_SLACK for value in values):
        raise ValueError("coordinates must be shares of the image's size, from 0 to 1")
    points = np.reshape(values, (-1, 2))
    if len(points) == 2:
        corners = (points[0] - points[1] / 2, points[0] + points[1] / 2)
    else:
        corners = (points.min(0), points.max(0))
    if (corners[1] <= corners[0]).any():
        raise ValueError("the box has no area")
    return int(index), np.concatenate(corners).clip(0, 1)
