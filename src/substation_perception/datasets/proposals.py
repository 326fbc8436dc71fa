"""Frames with the model's proposals, in the COCO layout that CVAT imports and exports."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..core.frame import Frame
from ..core.region import Region
from ..core.result import Result
from ..io.images import write_image
from .coco import INSULATED_WIRE, PROPOSALS, WIRE


def frame_name(stamp_ns: int) -> str:
    """The stamp is how a corrected label finds its frame again. PNG keeps the pixels that the model saw."""
    return f"{stamp_ns:019d}.png"


def _run_lengths(region: Region) -> dict[str, Any]:
    """Uncompressed, which is the form that CVAT reads as a mask."""
    changes = np.flatnonzero(np.diff(region.to_mask().ravel("F"), prepend=False))
    return {"size": list(region.shape), "counts": np.diff(changes, prepend=0, append=np.prod(region.shape)).tolist()}


def write_proposals(out: Path, inspected: Iterable[tuple[Frame, Result]], classes: Sequence[str], wires: bool) -> int:
    """Returns the number of images."""
    names = [WIRE, INSULATED_WIRE] * wires + list(classes)
    images: dict[str, dict[str, Any]] = {}
    annotations: list[dict[str, Any]] = []

    def add(label: str, box: Sequence[float], mask: Any) -> None:
        left, top, right, bottom = (round(float(value), 1) for value in box)
        annotations.append(
            {
                "id": len(annotations) + 1,
                "image_id": len(images),
                "category_id": names.index(label) + 1,
                "bbox": [left, top, right - left, bottom - top],
                "area": (right - left) * (bottom - top),
                "segmentation": mask or [],
                "iscrowd": int(bool(mask)),
            }
        )

    for frame, result in inspected:
        name = frame_name(frame.stamp_ns or 0)
        if name in images:
            continue
        write_image(out / "images" / "default" / name, frame.rgb)
        images[name] = {"id": len(images) + 1, "file_name": name, "width": result.width, "height": result.height}
        for wire in result.wires:
            rows, columns = np.divmod(wire.region.pixels, result.width)
            box = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
            add(INSULATED_WIRE if wire.surface == "insulated" else WIRE, box, _run_lengths(wire.region))
        for hit in (*result.damage, *result.hazards):
            add(hit.label, hit.box, None)
    content = {
        "info": {"description": PROPOSALS},
        "licenses": [],
        "categories": [{"id": number, "name": name, "supercategory": ""} for number, name in enumerate(names, 1)],
        "images": list(images.values()),
        "annotations": annotations,
    }
    (out / "annotations").mkdir(parents=True, exist_ok=True)
    (out / "annotations" / "instances_default.json").write_text(json.dumps(content), encoding="utf-8")
    labels = [{"name": name, "type": "any", "attributes": []} for name in names]
    (out / "cvat_labels.txt").write_text(json.dumps(labels, indent=2), encoding="utf-8")
    return len(images)
