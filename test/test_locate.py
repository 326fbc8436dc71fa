from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import CALIBRATED, CAMERA, code, depth_of, error_of, located, rod, scene, span
from streams import back_projected

from substation_perception import Camera, Frame, GroundingSettings, InputError, locate
from substation_perception.core.geometry import nearest_on_line, rotation_from_quaternion
from substation_perception.core.segmentation import Segmentation
from substation_perception.simulation.layouts import WORKING_KINDS, Builder
from substation_perception.simulation.render import render
from substation_perception.simulation.world import Flaw
from substation_perception.wires.locator import Locator

WIRE = span()
PLAIN = scene(WIRE)
BURNT = scene(span(flaws=[Flaw("burn", 1.8, 0.06, 1)]))


@pytest.mark.parametrize(("sensor", "metres", "degrees"), [("structured", 0.0015, 1), ("stereo", 0.005, 2)])
@pytest.mark.parametrize("kind", WORKING_KINDS)
def test_the_target_is_on_the_axis(kind, sensor, metres, degrees):
    for seed in range(3):
        seen = render(Builder(CAMERA, np.random.default_rng([11, seed])).working(kind))
        target = locate(
            seen.wire_ids > 0, depth_of(seen, sensor), CAMERA, seen.damage_ids > 0, settings=CALIBRATED
        ).target
        error = error_of(target, *seen.wires)
        assert error.distance < min(metres, 3 * target.sigma)
        assert error.angle < degrees
        assert target.diameter / 2 == pytest.approx(seen.wires[error.wire].radius, rel=0.15)


def test_x_runs_along_the_wire_and_z_comes_from_the_camera():
    target = located(PLAIN).target
    x, _, z = rotation_from_quaternion(target.orientation).T
    assert x[0] > 0.99
    assert z @ target.position > 0.99 * np.linalg.norm(target.position)
    assert target.pre_approach == pytest.approx(target.position - 0.25 * z)


def test_the_matched_cloud_is_the_measured_points_on_the_wire():
    depth = depth_of(PLAIN, "stereo")
    (wire,) = located(PLAIN, depth=depth).wires
    assert np.array_equal(wire.points[:, 2].astype(np.float32), depth.ravel()[wire.point_pixels])
    assert np.abs(wire.points[:, 2] - PLAIN.depth.ravel()[wire.point_pixels]).max() < 0.03
    assert len(wire.points) > 0.95 * np.count_nonzero((PLAIN.wire_ids > 0) & (np.abs(depth - PLAIN.depth) < 0.012))


@pytest.mark.parametrize("share", [1.0, 0.1])
def test_an_unordered_cloud_stands_in_for_depth(share):
    points = np.random.default_rng(0).permutation(back_projected(depth_of(PLAIN), CAMERA).reshape(-1, 3))
    result = locate(PLAIN.wire_ids > 0, points=points[: int(share * len(points))], camera=CAMERA)
    assert error_of(result.target, WIRE).distance < 0.0015


@pytest.mark.parametrize("sensor", ["structured", "stereo"])
@pytest.mark.parametrize("slope", [0, 0.002])
def test_a_painted_line_is_refused(sensor, slope):
    wall = (1.2 + slope * (np.arange(480, dtype=np.float32)[:, None] - 240)).repeat(640, 1)
    depth = depth_of(replace(PLAIN, depth=wall, wire_ids=0 * PLAIN.wire_ids), sensor)
    assert code(located(PLAIN, depth=depth)) == "NO_DEPTH"


def test_a_wire_that_the_sensor_sees_through_is_refused():
    assert code(located(PLAIN, "blind")) == "NO_DEPTH"
    assert code(located(PLAIN, depth=np.where(PLAIN.wire_ids, np.nan, PLAIN.depth))) == "NO_DEPTH"


def test_a_hole_is_bridged_but_never_holds_the_target():
    depth = depth_of(PLAIN)
    depth[:, 200:440] = np.nan
    result = located(PLAIN, depth=depth)
    assert not 200 <= CAMERA.project(result.target.position[None])[0, 0] < 440
    assert np.linalg.norm(nearest_on_line(np.array([0, 0, 1.2]), result.wires[0].centerline)[0] - (0, 0, 1.2)) < 0.002


def test_sky_does_not_block_and_its_share_is_published():
    against_sky = located(PLAIN, depth=np.where(PLAIN.wire_ids, PLAIN.depth, np.nan)).target
    assert against_sky.unmeasured_share > 0.6
    assert located(PLAIN).target.unmeasured_share < 0.2


@pytest.mark.parametrize(
    ("wire", "expected"),
    [
        (span(z=0.5, radius=0.0018), "TOO_THIN"),
        (span(radius=0.03), "TOO_THICK"),
        (span(z=3.6, radius=0.02), "OUT_OF_RANGE"),
        (span(z=0.2), "OUT_OF_RANGE"),
        (rod((-0.06, 0, 1), (0.06, 0.01, 1)), "NO_CLEARANCE"),
        (span(flaws=[Flaw("burn", along, 0.06, 1) for along in np.arange(1.2, 2.5, 0.25)]), "ONLY_DAMAGED"),
    ],
)
def test_each_unfit_wire_has_its_refusal(wire, expected):
    assert code(located(scene(wire, wall=6))) == expected


def test_each_missing_input_has_its_refusal():
    mask = PLAIN.wire_ids > 0
    assert code(locate(mask & False, PLAIN.depth, CAMERA)) == "NO_WIRE"
    assert code(locate(mask, None, CAMERA)) == "NO_DEPTH"
    for camera in (None, Camera(640, 480, 0, 0, 0, 0), CAMERA.resized(320, 240)):
        result = locate(mask, PLAIN.depth, camera)
        assert code(result) == "NO_CALIBRATION"
        assert result.to_dict()["wires"][0]["centerline"] is None
    assert "millimetres" in locate(mask, PLAIN.depth * 1000, CAMERA).refusal.message
    assert code(located(PLAIN, max_sigma=0.002)) == "TOO_UNCERTAIN"


def test_wrong_arrays_are_named():
    with pytest.raises(InputError, match="float metres, not 480×640 uint16"):
        locate(PLAIN.wire_ids > 0, (PLAIN.depth * 1000).astype(np.uint16), CAMERA)
    with pytest.raises(InputError, match="wire_mask"):
        locate(PLAIN.rgb, PLAIN.depth, CAMERA)


def test_damage_has_a_place_in_3d_and_keeps_the_target_away():
    result, section = located(BURNT), BURNT.damage[0].section
    (damage,) = result.damage
    assert damage.wire_id == result.wires[0].id
    assert np.linalg.norm(damage.position - section.mean(0)) < 0.005
    assert damage.extent == pytest.approx(0.06, abs=0.012)
    assert np.linalg.norm(damage.points - damage.position, axis=1).max() < 0.04
    assert np.linalg.norm(section - result.target.position, axis=1).min() >= 0.15


def test_attach_to_damaged_targets_the_section_itself():
    assert np.linalg.norm(located(BURNT, attach_to="damaged").target.position - BURNT.damage[0].section.mean(0)) < 0.01
    assert code(located(PLAIN, attach_to="damaged")) == "NO_DAMAGE"


def test_an_obstacle_on_the_approach_moves_the_target_or_refuses_it():
    first = located(PLAIN).target
    beside = first.position - 0.15 * first.approach + (0, 0.035, 0)
    moved = located(scene(WIRE, rod(beside - (0.02, 0, 0), beside + (0.02, 0, 0), 0.008, "beam"))).target
    assert np.linalg.norm(moved.position - first.position) > 0.04
    assert code(located(scene(WIRE, span(y=0.04, z=1.05, material="beam")))) == "NO_CLEARANCE"
    assert (
        code(located(scene(WIRE, wall=1.27), region_min=(0, -1, 0), region_max=(1, 1, 2), clamp_radius=0.08))
        == "NO_CLEARANCE"
    )


def test_a_segmented_wire_without_depth_blocks():
    other = scene(span(y=0.04, radius=0.003)).wire_ids > 0
    assert code(locate((PLAIN.wire_ids > 0) | other, depth_of(PLAIN), CAMERA)) == "NO_CLEARANCE"


def test_the_target_keeps_away_from_a_crossing():
    seen = scene(WIRE, rod((0, -2, 1.7), (0.05, 2, 1.7)))
    for target in located(seen).candidates:
        assert np.linalg.norm(CAMERA.project(target.position[None])[0] - (329, 240)) > 0.08 * 600 / 1.7


def test_a_preferred_approach_and_a_region_are_obeyed():
    target = located(PLAIN, approach_direction=(0, -1, 0), region_min=(0.2, -1, 0), region_max=(0.3, 1, 2)).target
    assert 0.2 <= target.position[0] <= 0.3
    assert target.approach[1] < -0.99
    assert code(located(PLAIN, region_min=(0, 0.5, 0), region_max=(1, 1, 2))) == "OUT_OF_RANGE"


def test_sigma_covers_a_depth_scale_error():
    target = located(PLAIN, depth=depth_of(PLAIN, "stereo", scale_error=0.02)).target
    assert 0.02 < error_of(target, WIRE).distance < 3 * target.sigma
    assert np.linalg.eigvalsh(target.covariance).min() > 0


def test_a_sensor_that_fattens_wires_does_not_block_its_own_target():
    fat = cv2.erode(PLAIN.depth, np.ones((13, 13), np.uint8))
    result = located(PLAIN, depth=depth_of(replace(PLAIN, depth=fat), "stereo"))
    assert error_of(result.target, WIRE).distance < 0.005


def test_depth_that_is_badly_registered_raises_sigma_or_is_refused():
    depth, exact = depth_of(PLAIN, "stereo"), dict(CALIBRATED)
    assert located(PLAIN, depth=np.roll(depth, 3, 0), **exact).target.sigma > 0.002
    assert located(PLAIN, depth=np.roll(depth, 7, 0), **exact).target is None


@pytest.mark.parametrize(("logit", "expected"), [(1, "TOO_UNCERTAIN"), (4, None)])
def test_what_the_network_doubts_is_reported_but_holds_no_target(logit, expected):
    seen = scene(span())
    field = np.where(seen.wire_ids > 0, 128 + 16 * logit, 64).astype(np.uint8)
    frame = Frame(seen.rgb, depth_of(seen), camera=seen.camera)
    result = Locator(GroundingSettings()).locate(Segmentation(seen.wire_ids > 0, field), frame)
    assert (code(result), result.wires[0].score) == (expected, pytest.approx(1 / (1 + np.exp(-logit)), abs=0.01))


def test_a_ragged_mask_still_gives_a_true_target():
    noise = cv2.GaussianBlur(np.random.default_rng(1).normal(0, 1, (480, 640)), (0, 0), 2)
    ragged = cv2.GaussianBlur((PLAIN.wire_ids > 0).astype(float), (0, 0), 1.5) + 0.8 * noise > 0.5
    assert error_of(locate(ragged, depth_of(PLAIN, "stereo"), CAMERA).target, WIRE).distance < 0.005
