"""COCO annotations, as CVAT, Roboflow and COCO itself lay them out."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco

from ..core.errors import InputError
from ..core.limits import check_image_size
from .example import SPLIT_NAMES, Example, Split, share_out

WIRE, INSULATED_WIRE = "wire", "insulated_wire"
WIRE_NAMES = (WIRE, INSULATED_WIRE, "cable")
PROPOSALS = "Model-labelled proposals from substation_perception"


def annotation_files(dataset: Path) -> list[Path]:
    if dataset.is_file():
        return [dataset] if dataset.suffix.lower() == ".json" else []
    patterns = ("annotations/*.json", "*/_annotations.coco.json", "*.json")
    found = next(filter(None, (sorted(dataset.glob(pattern)) for pattern in patterns)), [])
    return [path for path in found if not path.name.startswith((".", "captions_", "person_keypoints_"))]


def read_coco(dataset: Path, split: str, need_images: bool = True) -> Split:
    """Categories named `wire`, `insulated_wire` or `cable` are masks, and all others are boxes."""
    files = annotation_files(dataset)
    names = SPLIT_NAMES.get(split, (split,))
    named = [path for path in files if any(name in _subset(path).lower() for name in names)]
    if not named and len(files) > 1 and split != "all":
        raise InputError(f"{dataset} has no annotations for the split `{split}`")
    parts = [_read_file(path, need_images) for path in named or files]
    examples = [example for part in parts for example in part.examples]
    # A lone file for `train` must still leave something to validate on.
    whole = len(files) > 1 or (dataset.is_file() and bool(named))
    classes = tuple(dict.fromkeys(name for part in parts for name in part.classes))
    return Split(tuple(examples) if whole else share_out(examples, split, dataset), classes, parts[0].model_labelled)


def _subset(path: Path) -> str:
    return path.parent.name if path.name.startswith("_annotations") else path.stem.removeprefix("instances_")


def _read_file(path: Path, need_images: bool) -> Split:
    place = str(path)
    try:
        content = json.loads(path.read_bytes())
        names = {category["id"]: str(category["name"]) for category in content["categories"]}
        by_image = defaultdict(list)
        for annotation in content["annotations"]:
            by_image[annotation["image_id"]].append(annotation)
        examples = []
        for image in sorted(content["images"], key=lambda image: image["file_name"]):
            place = f"{path}, image {image['file_name']}"
            examples.append(
                _example(_image_file(path, image["file_name"], need_images), image, by_image[image["id"]], names)
            )
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing or unknown") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{place}: not valid COCO annotations: {error}") from None
    # Roboflow adds its project as the parent of every real category.
    parents = {category.get("supercategory") for category in content["categories"]}
    used = {label for example in examples for label in example.labels}
    classes = tuple(name for name in names.values() if name not in WIRE_NAMES and (name in used or name not in parents))
    return Split(tuple(examples), classes, (content.get("info") or {}).get("description") == PROPOSALS)


def _image_file(annotations: Path, name: str, needed: bool) -> Path:
    name, subset, above = name.replace("\\", "/"), _subset(annotations), annotations.parent.parent
    folders = (
        annotations.parent,
        annotations.parent / "images",
        above / "images" / subset,
        above / "images",
        above / subset,
    )
    found = next((folder / name for folder in folders if (folder / name).is_file()), None)
    if found is None and needed:
        raise InputError(f"{annotations}: the image {name} is missing; export the dataset with its images")
    return found or Path(name)


def _example(file: Path, image: dict[str, Any], annotations: list[dict[str, Any]], names: dict[Any, str]) -> Example:
    width, height = int(image["width"]), int(image["height"])
    check_image_size(width, height)
    boxes, labels, wires, insulated, damage = [], [], [], [], []
    for annotation in annotations:
        name, mask = names[annotation["category_id"]], _mask(annotation.get("segmentation"), width, height)
        if name in WIRE_NAMES:
            if mask is None:
                raise ValueError(f"a {name} needs a mask or a polygon, not a box")
            wires.append(mask)
            insulated += [mask] * (name == INSULATED_WIRE)
            continue
        x, y, across, down = map(float, annotation.get("bbox") or coco.toBbox(mask))
        if not (across > 0 and down > 0 and np.isfinite([x, y, across, down]).all()):
            raise ValueError(f"a box of {name} has no area")
        boxes.append(np.divide([x, y, x + across, y + down], (width, height) * 2).clip(0, 1))
        labels.append(name)
        damage.append(mask)
    masks = (
        tuple(wires) if set(WIRE_NAMES) & set(names.values()) else None,
        tuple(insulated) if INSULATED_WIRE in names.values() else None,
        tuple(filter(None, damage)) if damage and all(damage) else None,
    )
    return Example(file, np.reshape(boxes, (-1, 4)), tuple(labels), masks)


def _mask(segmentation: Any, width: int, height: int) -> dict[str, Any] | None:
    if isinstance(segmentation, dict):
        if list(segmentation["size"]) != [height, width]:
            raise ValueError("a mask's size is not its image's")
        if not isinstance(segmentation["counts"], list):
            return segmentation
        if sum(segmentation["counts"]) != width * height or min(segmentation["counts"]) < 0:
            raise ValueError("a mask's run lengths do not add up to its size")
        return dict(coco.frPyObjects(segmentation, height, width))
    polygons = [list(map(float, polygon)) for polygon in segmentation or () if len(polygon) >= 6]
    if polygons and not np.abs(np.concatenate(polygons)).max() < 10 * max(width, height):
        raise ValueError("a polygon lies far outside its image")
    return dict(coco.merge(coco.frPyObjects(polygons, height, width))) if polygons else None
