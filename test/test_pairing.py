import numpy as np
import pytest
from streams import STAMP, assemble, head, image, info, transform

from substation_perception import Camera
from substation_perception.core.geometry import rigid, rotation_about
from substation_perception.io import fields
from substation_perception.io.pairing import Pairer
from substation_perception.io.profiles import StreamSettings
from substation_perception.io.transforms import TransformError, Transforms

INFO = info(Camera(4, 4, 4, 4, 2, 2))
IN_MAP = StreamSettings(fixed_frame="map")


def color(seconds):
    return image(np.zeros((4, 4), np.uint8), "mono8", head(seconds))


def depth(seconds):
    return image(np.ones((4, 4), np.float32), "32FC1", head(seconds))


def pairer(settings=None):
    made = Pairer(settings or StreamSettings())
    made.add("color_info", INFO, 0)
    return made


def at(x, seconds):
    return transform("map", "color", rigid(np.eye(3), (x, 0, 0)), seconds)


def test_depth_is_never_paired_beyond_the_tolerance_and_the_skew_is_reported():
    assert assemble(color=color(0), depth=depth(0.015), color_info=INFO).depth is not None
    frame = assemble(color=color(0), depth=depth(0.4), color_info=INFO)
    assert frame.depth is None
    assert "0.400 s" in frame.no_3d.message


def test_stamps_of_zero_are_not_taken_for_a_match():
    unset = fields.header(0, "color")
    frame = assemble(
        color=image(np.zeros((4, 4), np.uint8), "mono8", unset), depth=image(np.ones((4, 4), "f4"), "32FC1", unset)
    )
    assert "zero" in frame.no_3d.message


def test_the_nearest_depth_is_waited_for():
    live = pairer()
    live.add("depth", depth(-0.02), 10)
    live.add("color", color(0), 10.02)
    assert live.newest(10.02) is None
    live.add("depth", depth(0.01), 10.03)
    assert live.newest(10.03).ranges.stamp == STAMP + 10**7


def test_the_newest_frame_wins_and_drops_are_counted():
    live = pairer()
    for step in range(200):
        live.add("color", color(step / 30), 10)
        live.add("depth", depth(step / 30), 10)
    assert live.newest(10).color.stamp == STAMP + round(199 / 30 * 1e9)
    assert (live.dropped, live.newest(99)) == (199, None)


def test_slow_depth_does_not_make_the_result_flicker():
    live, pairs = pairer(), []
    for step in range(60):
        live.add("color", color(step / 30), 10 + step / 30)
        if step % 5 == 0:
            live.add("depth", depth(step / 30), 10 + step / 30)
        pairs += filter(None, [live.newest(10 + step / 30)])
    assert [pair.no_3d for pair in pairs] == [None] * 12


def test_an_image_without_depth_is_released_after_a_wait():
    live = pairer()
    live.add("color", color(0), 10)
    assert live.newest(10.1) is None
    assert live.newest(10.3).no_3d.code == "NO_DEPTH"


def test_a_clock_that_jumps_back_resets_pairing_and_transforms():
    live = pairer(IN_MAP)
    for seconds, x in ((50, 1), (0, 2)):
        live.add("depth", depth(seconds), 10)
        live.add("color", color(seconds), 10)
        live.add("tf", at(x, seconds), 10)
        pair = live.newest(10)
        assert (pair.epoch, pair.camera_to_fixed[0, 3]) == (x - 1, x)


def test_the_transform_is_that_at_the_images_stamp():
    live = pairer(IN_MAP)
    for role, message in (("tf", at(0, -0.1)), ("color", color(0)), ("depth", depth(0))):
        live.add(role, message, 10)
    assert live.newest(10) is None
    live.add("tf", at(0.4, 0.3), 10.1)
    live.add("tf", at(9, 0.4), 10.1)
    assert live.newest(10.1).camera_to_fixed[0, 3] == pytest.approx(0.1)


def test_motion_between_the_two_exposures_is_undone():
    live = pairer(IN_MAP)
    for role, message in (("tf", at(0, 0)), ("tf", at(0.1, 0.1)), ("color", color(0)), ("depth", depth(0.02))):
        live.add(role, message, 10)
    assert live.newest(10).ranges_to_color[0, 3] == pytest.approx(0.02)


def test_transforms_chain_interpolate_and_never_extrapolate():
    tree = Transforms()
    tree.add(transform("/base", "/color", rigid(np.eye(3), (1, 0, 0))), static=True)
    for seconds, angle in ((0, 0), (1, 2)):
        tree.add(transform("map", "base", rigid(rotation_about((0, 0, angle)), (0, 0, 0)), seconds), static=False)
    assert tree.lookup("map", "color", STAMP + 250_000_000)[:3, 3] == pytest.approx((np.cos(0.5), np.sin(0.5), 0))
    with pytest.raises(TransformError, match=r"ends 1\.000 s before"):
        tree.lookup("map", "color", STAMP + 2 * 10**9)
    with pytest.raises(TransformError, match="known frames: base, color, map"):
        tree.lookup("odom", "color", STAMP)
