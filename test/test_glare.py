from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import CALIBRATED, depth_of, error_of, scene, span

from substation_perception import Frame
from substation_perception.core.segmentation import Segmentation
from substation_perception.wires.locator import Locator

WIRE = span(z=1.0, radius=0.014)
SEEN = scene(WIRE)


def against(level, mask, depth):
    """The result where only `mask` stands out from a background of that level."""
    rgb = np.where(mask[..., None], 60, np.full(3, level)).astype(np.uint8)
    return Locator(CALIBRATED).locate(Segmentation(mask), Frame(rgb, depth, camera=SEEN.camera))


@pytest.mark.parametrize("sensor", ["structured", "stereo"])
@pytest.mark.parametrize("rows", [7, -7])
def test_a_side_that_merges_with_a_white_sky_is_taken_from_the_depth(sensor, rows):
    whole = SEEN.wire_ids > 0
    result = against(255, whole & np.roll(whole, rows, 0), depth_of(SEEN, sensor))
    assert result.target.diameter == pytest.approx(2 * WIRE.radius, rel=0.1)
    assert error_of(result.target, WIRE).distance < min(0.003, 3 * result.target.sigma)
    assert result.wires[0].region.to_mask()[whole].mean() > 0.85


def test_an_edge_that_can_be_seen_is_not_moved():
    mask = SEEN.wire_ids > 0
    result = against(200, mask, np.roll(depth_of(SEEN), 3, 0))
    assert (result.wires[0].region.to_mask() == mask).all()


def test_a_sensor_that_fattens_both_sides_does_not_widen_a_wire_against_a_white_sky():
    fattened = replace(SEEN, depth=cv2.erode(SEEN.depth, np.ones((7, 7), np.uint8)))
    target = against(255, SEEN.wire_ids > 0, depth_of(fattened)).target
    assert target.diameter == pytest.approx(2 * WIRE.radius, rel=0.03)
