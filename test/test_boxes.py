import numpy as np
import pytest

from substation_perception.core.resources import shipped_model
from substation_perception.inference.boxes import detections, view_of
from substation_perception.inference.manifest import read_manifest

MANIFEST = read_manifest(shipped_model("hazards"))
IMAGE = (640, 480)


def view(zoom, *hits, mirrored=False):
    """Each hit is a box in the network's pixels, a class and a score."""
    scores = np.zeros((len(hits), len(MANIFEST.classes)), np.float32)
    for row, (_, label, score) in enumerate(hits):
        scores[row, MANIFEST.classes.index(label)] = score
    outputs = {"boxes": np.array([box for box, _, _ in hits], np.float32).reshape(-1, 4), "scores": scores}
    return view_of(outputs, 0.02, (IMAGE[0] * zoom, IMAGE[1] * zoom), IMAGE, mirrored)


def found(*views, threshold=0.3):
    hits = detections(views, MANIFEST, np.full(len(MANIFEST.classes), threshold))
    return [(hit.label, round(hit.score, 3), pytest.approx(hit.box, abs=0.01)) for hit in hits]


def test_two_views_of_one_object_give_one_box_between_theirs():
    first = view(1, ((100, 50, 300, 250), "fire", 0.6), ((105, 50, 305, 250), "fire", 0.5))
    second = view(0.5, ((150, 25, 250, 125), "fire", 0.2), mirrored=True)
    assert found(first, second) == [("fire", 0.4, (110, 50, 310, 250))]
    assert found(first) == [("fire", 0.6, (100, 50, 300, 250))]


def test_a_box_that_the_other_view_denies_is_dropped():
    first = view(1, ((100, 50, 300, 250), "fire", 0.5))
    assert found(first, view(0.5)) == []
    assert found(first, view(0.5, ((50, 25, 150, 125), "smoke", 0.5))) == []


def test_an_object_too_small_for_the_second_view_keeps_its_score():
    assert found(view(1, ((100, 50, 130, 80), "animal", 0.5)), view(0.5)) == [("animal", 0.5, (100, 50, 130, 80))]


def test_a_lower_threshold_only_adds_boxes():
    rng = np.random.default_rng(0)
    boxes = np.cumsum(rng.uniform(40, 150, (2, 200, 2, 2)), 2).reshape(2, 200, 4)
    views = [view(1, *((box, "fire", 0.6 * rng.random() ** 3) for box in each)) for each in boxes]
    few, many = found(*views), found(*views, threshold=0.02)
    assert 0 < len(few) < len(many)
    assert [hit[:2] for hit in few] == [hit[:2] for hit in many if hit[1] >= 0.3]
