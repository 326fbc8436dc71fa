import cv2
import numpy as np
import pytest
from scenes import SHARED, rod, scene, span

from substation_perception.evaluation.tracing import recovered_wires
from substation_perception.wires.tracing import trace_wires


def drawn(*paths, width=9):
    ids = np.zeros((480, 640), np.uint8)
    for number, path in enumerate(paths, 1):
        cv2.polylines(ids, [np.rint(path).astype(np.int32)], False, (number,), width)
    return ids


def through_centre(degrees):
    return (320, 240) + np.outer((-400, 400), (np.cos(np.radians(degrees)), np.sin(np.radians(degrees))))


@pytest.mark.parametrize("angle", [90, 45, 25, 12, 6])
@pytest.mark.parametrize("width", [4, 14])
def test_crossing_wires_are_told_apart(angle, width):
    ids = drawn(through_centre(5), through_centre(5 + angle), width=width)
    assert len(trace_wires(ids > 0)) == 2
    assert recovered_wires(ids, 0.6) == (2, 2)


def test_wires_that_touch_side_by_side_do_not_swap():
    x = np.linspace(0, 639, 80)
    gap = 4.5 + 60 * ((np.abs(x - 320) - 80).clip(0) / 240) ** 2
    assert recovered_wires(drawn(np.column_stack([x, 240 - gap]), np.column_stack([x, 240 + gap])), 0.8) == (2, 2)


def test_a_loop_is_one_wire_in_order():
    t = np.linspace(-2.2, 2.2, 200)
    path = np.column_stack([320 + 38 * (t**3 - 2 * t), 100 + 65 * t**2])
    (trace,) = trace_wires(drawn(path) > 0)
    progress = np.diff(np.linalg.norm(trace.path[::12, None] - path, axis=2).argmin(1))
    assert max((progress > 0).mean(), (progress < 0).mean()) > 0.9


def test_a_short_occlusion_is_bridged_but_is_not_clear():
    mask = drawn(through_centre(10)) > 0
    mask[:, 300:350] = False
    (trace,) = trace_wires(mask)
    assert not trace.clear[np.abs(trace.path[:, 0] - 325) < 25].any()
    assert np.array_equal(trace.pixels, np.flatnonzero(mask))


def test_parallel_wires_behind_one_post_keep_their_lines():
    ids = drawn(*(through_centre(8) + np.array([0, shift]) for shift in (-22, 0, 22)), width=6)
    ids[:, 290:345] = 0
    assert recovered_wires(ids, 0.9) == (3, 3)


def test_depth_keeps_a_near_and_a_far_end_apart():
    seen = scene(rod((-1, 0, 1), (-0.06, 0, 1), 0.008), rod((0.12, 0.012, 2), (2, 0.012, 2), 0.012))
    assert len(trace_wires(seen.wire_ids > 0)) == 1
    assert len(trace_wires(seen.wire_ids > 0, depth=seen.depth)) == 2


@pytest.mark.parametrize("radius", [0.002, 0.02, 0.15])
def test_width_is_measured_from_two_to_150_pixels(radius):
    (trace,) = trace_wires(scene(span(radius=radius)).wire_ids > 0)
    assert np.median(trace.widths) == pytest.approx(2 * radius * 600 / 1.2, rel=0.03, abs=0.4)


def test_a_blob_is_no_wire():
    assert trace_wires(cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 40, (1,), -1) > 0) == []


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the public data")
def test_real_instances_are_recovered_from_the_merged_mask():
    paths = [path for name in ("ariadne", "mbest") for path in (SHARED / "wire_masks/masks/val").glob(f"{name}*")]
    recovered, total = np.sum([recovered_wires(cv2.imread(str(path), 0)) for path in paths], 0)
    assert recovered / total >= 0.9
