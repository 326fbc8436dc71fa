import json

import numpy as np
import pytest

from substation_perception import InputError
from substation_perception.datasets.example import read_mask
from substation_perception.datasets.formats import read_split
from substation_perception.io.images import write_image

BOX = [0.25, 0.25, 0.75, 0.5]


def put(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        write_image(path, np.zeros((20, 40, 3), np.uint8))
    else:
        path.write_bytes(content.encode())


def test_yolo_as_roboflow_and_windows_save_it(tmp_path):
    put(
        tmp_path / "data.yaml",
        "\ufefftrain: ../train/images\r\nvalid: ../valid/images\r\nnames: {1: burn, 0: break}\r\n",
    )
    for name in ("a.b.JPG", "background.png"):
        put(tmp_path / "valid/images" / name)
    put(tmp_path / "valid/labels/a.b.txt", "\ufeff1 0.5 0.375 0.5 0.25\r\n\r\n0 0.25 0.25 0.75 0.3 0.5 0.5")
    first, background = read_split(tmp_path, "val").examples
    assert (first.labels, first.boxes.tolist(), background.labels) == (("burn", "break"), [BOX, BOX], ())


@pytest.mark.parametrize(
    "row", ["7 .5 .5 .1 .1", "0 .5 .5 .1", "0 320 240 50 50", "0 0,5 0,5 0,1 0,1", "0 .5 .5 0 .1", "0 nan .5 .1 .1"]
)
def test_a_bad_row_is_named_by_file_and_line(row, tmp_path):
    put(tmp_path / "data.yaml", "train: images\nnames: [fire]")
    put(tmp_path / "images/a.png")
    put(tmp_path / "labels/a.txt", f"0 .5 .5 .1 .1\n{row}\n")
    with pytest.raises(InputError, match=r"a\.txt, line 2"):
        read_split(tmp_path, "train")


def test_coco_with_polygons_run_lengths_and_any_ids(tmp_path):
    put(tmp_path / "images/Validation/a.png")
    content = {
        "categories": [{"id": 90, "name": "burn"}, {"id": 7, "name": "wire"}],
        "images": [{"id": 5, "file_name": "a.png", "width": 40, "height": 20}],
        "annotations": [
            {"image_id": 5, "category_id": 90, "bbox": [10, 5, 20, 5], "segmentation": []},
            {"image_id": 5, "category_id": 7, "segmentation": [[20, 0, 24, 0, 24, 20, 20, 20]]},
            {
                "image_id": 5,
                "category_id": 7,
                "segmentation": {"size": [20, 40], "counts": [20, 40, 740]},
                "iscrowd": 1,
            },
        ],
    }
    put(tmp_path / "annotations/instances_Validation.json", json.dumps(content))
    put(tmp_path / "annotations/instances_Train.json", json.dumps(content | {"images": []}))
    split = read_split(tmp_path, "val")
    (example,) = split.examples
    assert (split.classes, example.boxes.tolist(), example.masks[1:]) == (("burn",), [BOX], (None, None))
    assert np.flatnonzero(read_mask(example.masks[0], (20, 40)).all(0)).tolist() == [1, 2, 20, 21, 22, 23]


def test_pascal_voc(tmp_path):
    box = "<bndbox><xmin>10</xmin><ymin>5</ymin><xmax>30.0</xmax><ymax>10</ymax></bndbox>"
    for name in "ab":
        put(tmp_path / f"JPEGImages/{name}.jpg")
        put(tmp_path / f"Annotations/{name}.xml", f"<annotation><object><name>fire</name>{box}</object></annotation>")
    put(tmp_path / "ImageSets/Main/val.txt", "b\r\n")
    (example,) = read_split(tmp_path, "val").examples
    assert (example.image.name, example.labels, example.boxes.tolist()) == ("b.jpg", ("fire",), [BOX])


def test_mask_pictures_label_wires_and_nothing_else(tmp_path):
    put(tmp_path / "images/val/a.jpg")
    write_image(tmp_path / "masks/val/a.png", np.eye(20, 40, dtype=np.uint8))
    split = read_split(tmp_path, "val")
    assert (split.classes, read_mask(split.examples[0].masks[0], (20, 40)).sum()) == ((), 20)
    put(tmp_path / "images/val/b.jpg")
    with pytest.raises(InputError, match=r"b\.png is missing"):
        read_split(tmp_path, "val")
