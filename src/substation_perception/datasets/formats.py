"""Opens a dataset in whichever layout it has."""

from pathlib import Path

from ..core.errors import InputError
from .coco import annotation_files, read_coco
from .example import Split
from .voc import read_voc
from .yolo import read_yolo


def layout_of(path: Path) -> str | None:
    if path.is_file():
        return {".yaml": "yolo", ".yml": "yolo", ".json": "coco"}.get(path.suffix.lower())
    if (path / "data.yaml").is_file() or ((path / "images").is_dir() and (path / "masks").is_dir()):
        return "yolo"
    if annotation_files(path):
        return "coco"
    return "voc" if any(path.glob("*.xml")) or any(path.glob("*/*.xml")) else None


def read_split(dataset: Path, split: str) -> Split:
    if not dataset.exists():
        raise InputError(f"{dataset}: no such dataset")
    layout = layout_of(dataset)
    if layout is None:
        hint = (
            "unpack it first" if dataset.suffix == ".zip" else "expected YOLO, COCO, Pascal VOC, or images/ and masks/"
        )
        raise InputError(f"{dataset} is not a dataset: {hint}")
    found = (
        read_yolo(dataset, split) if layout == "yolo" else (read_coco if layout == "coco" else read_voc)(dataset, split)
    )
    if not found.examples:
        raise InputError(f"{dataset}: the split `{split}` has no images")
    return found
