"""No input of the right type gives an exception, a NaN or a quaternion that is not a unit one."""

import json
from contextlib import suppress

import cv2
import numpy as np
import pytest
import streams
from hypothesis import example, given, settings
from hypothesis import strategies as st

from substation_perception import Camera, Frame, GroundingSettings, InputError, locate
from substation_perception.core.segmentation import Segmentation
from substation_perception.io import messages
from substation_perception.wires.locator import Locator

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SEEDS = st.integers(0, 2**32)
ODD_DEPTHS = (np.nan, np.inf, -np.inf, 0, -1, 1e-30, 1e30, 0.01)
LENIENT = GroundingSettings(
    end_margin=0, max_diameter=1, min_diameter=0, max_fit_sigma=1, max_sigma=1, clamp_radius=0.001
)


def random_mask(rng, shape):
    mask = (rng.random(shape) < rng.choice((0, 0, 0, 0.02, 0.5, 1))).astype(np.uint8)
    for _ in range(rng.integers(0, 5)):
        points = rng.uniform(-0.2, 1.2, (rng.integers(2, 5), 2)) * shape[::-1]
        cv2.polylines(mask, [points.astype(np.int32)], bool(rng.integers(2)), (1,), int(rng.choice((1, 2, 5, 9, 30))))
    return mask > 0


def check(result):
    json.dumps(result.to_dict(), allow_nan=False)
    assert (result.target is None) != (result.refusal is None)
    for posed in (*result.candidates, *(damage for damage in result.damage if damage.orientation is not None)):
        assert np.linalg.norm(posed.orientation) == pytest.approx(1)
    for target in result.candidates:
        assert np.isfinite(target.covariance).all()


@settings(max_examples=200)
@given(SEEDS, st.sampled_from([(1, 1), (2, 90), (90, 3), (40, 40), (120, 160), (120, 160), (150, 200)]))
@example(1147, (150, 200))
def test_any_mask_and_depth(seed, shape):
    rng = np.random.default_rng(seed)
    mask = random_mask(rng, shape)
    depth = np.where(mask, rng.choice((0.05, 1, 1, 2)), 3) + rng.normal(0, rng.choice((0, 0.001, 0.3)), shape)
    depth += np.linspace(0, rng.choice((0, 0, 2)), shape[1])
    odd = rng.random(shape) < rng.choice((0, 0.1, 0.9))
    depth[odd] = rng.choice(ODD_DEPTHS, odd.sum())
    camera = Camera(shape[1], shape[0], 200, 200, shape[1] / 2, shape[0] / 2)
    with np.errstate(invalid="ignore"):
        ranges = {"depth": depth} if rng.random() < 0.6 else {"points": streams.back_projected(depth, camera)}
    damage = random_mask(rng, shape) if rng.random() < 0.4 else None
    chosen = LENIENT.changed(attach_to=rng.choice(("healthy", "damaged")).item())
    check(locate(mask, camera=camera, damage_mask=damage, settings=chosen, **ranges))


@settings(max_examples=60)
@given(SEEDS)
def test_any_mask_in_glare_whose_depth_lies_elsewhere(seed):
    rng, shape = np.random.default_rng(seed), (120, 160)
    mask = random_mask(rng, shape)
    near = np.roll(cv2.dilate(mask.view(np.uint8), np.ones(rng.integers(1, 9, 2))), rng.integers(-6, 7, 2), (0, 1))
    depth = (np.where(near, 1, rng.choice((3, np.nan))) + rng.normal(0, 0.002, shape)).astype(np.float32)
    frame = Frame(np.full((*shape, 3), 255, np.uint8), depth, camera=Camera(160, 120, 200, 200, 80, 60))
    check(Locator(LENIENT).locate(Segmentation(mask), frame))


NUMBERS = st.one_of(st.floats(), st.floats(-300, 300), st.just(200.0))


@settings(max_examples=200)
@given(
    st.tuples(NUMBERS, NUMBERS, NUMBERS, NUMBERS) | st.just((200.0, 200.0, 80.0, 60.0)),
    st.sampled_from([0, 4, 5, 8, 3]).flatmap(lambda n: st.tuples(*[st.floats(-9, 9) | st.floats()] * n)),
    st.sampled_from(["plumb_bob", "rational_polynomial", "equidistant", "other"]),
)
@example((200.0, 200.0, 80.0, 60.0), (0.0, -4.67, 0.0, 0.0), "equidistant")
def test_any_calibration(intrinsics, distortion, model):
    mask = cv2.line(np.zeros((120, 160), np.uint8), (0, 50), (160, 70), (1,), 5) > 0
    camera = Camera(160, 120, *intrinsics, distortion, model)
    check(locate(mask, np.where(mask, 1.0, 3.0), camera, mask & (np.arange(160) < 9), settings=LENIENT))


SIZES = st.sampled_from([0, 1, 2, 3, 4, 8, 12, 16, 24, 64, 2**16, 2**31, 2**32 - 1])
ENCODINGS = st.sampled_from([*messages.COLOUR_ENCODINGS, "16UC1", "32FC1", "64FC1", "", "nv21"]) | st.text(max_size=6)
BUFFERS = st.sampled_from([0, 1, 47, 48, 768, 4096]).map(lambda size: np.arange(size).astype(np.uint8))


@settings(max_examples=500)
@given(SIZES, SIZES, SIZES, ENCODINGS, st.booleans(), BUFFERS)
def test_any_image_header(width, height, step, encoding, big, data):
    message = streams.image(np.zeros((1, 1), np.uint8), encoding)
    message.width, message.height, message.step, message.is_bigendian, message.data = width, height, step, big, data
    with suppress(InputError):
        assert messages.decode_color(message).shape == (height, width, 3)
    with suppress(InputError):
        assert messages.decode_depth(message).shape == (height, width)


@settings(max_examples=400)
@given(SIZES, SIZES, SIZES, SIZES, SIZES, st.integers(0, 9), BUFFERS)
def test_any_cloud_header(width, height, point_step, row_step, offset, datatype, data):
    message = streams.cloud(np.zeros((1, 3)))
    message.width, message.height, message.point_step, message.row_step = width, height, point_step, row_step
    message.fields[1].offset, message.fields[2].datatype, message.data = offset, datatype, data
    with suppress(InputError):
        assert messages.decode_points(message).shape == (width * height, 3)


@settings(max_examples=300)
@given(
    SEEDS,
    st.sampled_from([".png", ".jpg"]),
    st.sampled_from(["", "jpeg", "bayer_rggb8; png", "32FC1; compressedDepth"]),
)
def test_any_compressed_payload(seed, suffix, description):
    rng = np.random.default_rng(seed)
    picture = rng.integers(0, 255, rng.choice((1, 12), 2)).astype(np.uint16 if suffix == ".png" else np.uint8)
    data = np.concatenate(
        [rng.integers(0, 255, rng.choice((0, 12)), np.uint8), cv2.imencode(suffix, picture)[1].ravel()]
    )
    data[rng.integers(0, len(data), rng.integers(0, 4))] = rng.integers(256)
    message = streams.compressed(data[: rng.choice((len(data), rng.integers(len(data))))], description)
    with suppress(InputError):
        assert messages.decode_color(message).dtype == np.uint8
    with suppress(InputError):
        assert messages.decode_depth(message).dtype == np.float32


@settings(max_examples=200)
@given(SIZES, SIZES, SIZES, SIZES, NUMBERS, st.lists(NUMBERS, max_size=9))
def test_any_camera_info(width, binning, roi_width, offset, focal, distortion):
    message = streams.info(Camera(width, 48, focal, focal, 32, 24), d=np.array(distortion), binning_x=binning)
    message.roi.width, message.roi.x_offset = roi_width, offset
    with suppress(InputError):
        assert messages.decode_camera(message, 64, 48).width == 64
