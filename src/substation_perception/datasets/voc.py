"""Pascal VOC annotations."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from ..core.errors import InputError
from ..io.images import list_images, read_image
from .example import SPLIT_NAMES, Example, Split, share_out


def read_voc(dataset: Path, split: str) -> Split:
    """Splits come from `ImageSets/Main`, or from folders named after them."""
    images = {(path.parent, path.stem): path for path in list_images(dataset) if "Segmentation" not in path.parent.name}
    by_stem = {stem: path for (_, stem), path in images.items()}
    files = sorted(path for path in dataset.rglob("*.xml") if not path.name.startswith("."))
    examples = [_example(path, images.get((path.parent, path.stem)) or by_stem.get(path.stem)) for path in files]
    classes = tuple(sorted({label for example in examples for label in example.labels}))
    for name in SPLIT_NAMES.get(split, (split,)):
        listing = dataset / "ImageSets" / "Main" / f"{name}.txt"
        if listing.is_file():
            stems = {line.strip() for line in listing.read_text(encoding="utf-8-sig").splitlines()}
            return Split(tuple(example for example in examples if example.image.stem in stems), classes)
        if (dataset / name).is_dir():
            return Split(
                tuple(example for example in examples if example.image.is_relative_to(dataset / name)), classes
            )
    return Split(share_out(examples, split, dataset), classes)


def _example(path: Path, image: Path | None) -> Example:
    if image is None:
        raise InputError(f"{path} has no image of the same name")
    try:
        root = ElementTree.parse(path).getroot()
        size = [float(root.findtext(f"size/{side}") or 0) for side in ("width", "height")]
        objects = root.findall("object")
        corners = [
            [float(each.findtext(f"bndbox/{key}", "")) for key in ("xmin", "ymin", "xmax", "ymax")] for each in objects
        ]
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path} is not a valid VOC annotation: {error}") from None
    boxes = np.reshape(corners, (-1, 4)) / ((size if all(size) else list(read_image(image).shape[1::-1])) * 2)
    labels = tuple(each.findtext("name", "").strip() for each in objects)
    if not (boxes[:, 2:] > boxes[:, :2]).all() or not all(labels):
        raise InputError(f"{path}: an object has no name, or a box without area")
    return Example(image, boxes.clip(0, 1), labels)
