"""Every form in which a driver may send one scene gives the same pose, or a refusal that names the cause."""

import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import CAMERA, code, depth_of, error_of, photograph, scene, span, world
from streams import assemble, back_projected, cloud, compressed, head, image, info, transform

from substation_perception import Camera, InputError, Inspector
from substation_perception.core.geometry import rigid, rotation_about, transformed
from substation_perception.io.frames import build_frame
from substation_perception.io.messages import decode_color, decode_depth, decode_points
from substation_perception.io.pairing import Pairer
from substation_perception.io.profiles import StreamSettings, read_profile
from substation_perception.simulation.render import render
from substation_perception.simulation.sensors import millimetres

WIRE = span()
SEEN = scene(WIRE)
RGB, DEPTH = photograph(SEEN), depth_of(SEEN)
BGR, GREY, MM = RGB[..., ::-1], cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY), millimetres(DEPTH)
POINTS = back_projected(DEPTH, CAMERA)
BESIDE = rigid(rotation_about((0.004, -0.01, 0.003)), (0.03, 0.015, 0.002))
BODY = rigid(np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]]), (0, 0.015, 0.01))
WIDE = Camera(512, 288, 300.0, 300.0, 250.0, 148.0)


@pytest.fixture(scope="module")
def inspect():
    inspector = Inspector(["wires"])

    def run(settings=None, topic="", **changes):
        given = {"color": image(RGB, "rgb8"), "depth": image(DEPTH, "32FC1"), "color_info": info(CAMERA)} | changes
        return inspector.inspect_frame(assemble(settings, topic, **{k: v for k, v in given.items() if v is not None}))

    return run


@pytest.fixture(scope="module")
def agrees(inspect):
    reference = inspect().target

    def check(result):
        assert code(result) is None, result.refusal
        assert np.linalg.norm(result.target.position - reference.position) < 0.002
        assert result.target.direction @ reference.direction > np.cos(np.radians(1))

    assert error_of(reference, WIRE).distance < 0.002
    return check


def encoded(suffix, picture):
    return cv2.imencode(suffix, picture)[1].tobytes()


def bayer(rgb, pattern):
    mosaic = np.empty(rgb.shape[:2], np.uint8)
    for index, name in enumerate(pattern):
        mosaic[index // 2 :: 2, index % 2 :: 2] = rgb[index // 2 :: 2, index % 2 :: 2, "rgb".index(name)]
    return mosaic


def colour_forms(rgb):
    bgr, alpha = rgb[..., ::-1], np.full((*rgb.shape[:2], 1), 255, np.uint8)
    return {
        "bgr8": image(bgr, "bgr8"),
        "rgba8": image(np.dstack([rgb, alpha]), "rgba8"),
        "bgra8": image(np.dstack([bgr, alpha]), "bgra8"),
        "padded": image(rgb, "rgb8", padding=13),
        "big-endian rgb16": image(rgb.astype(np.uint16) << 8, "rgb16", big=True),
        **{name: image(bayer(rgb, name), f"bayer_{name}8") for name in ("rggb", "bggr", "gbrg", "grbg")},
        "uyvy": image(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_UYVY), "yuv422"),
        "yuy2": image(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUY2), "yuv422_yuy2"),
        "jpeg": compressed(encoded(".jpg", bgr), "rgb8; jpeg compressed bgr8"),
        "png": compressed(encoded(".png", bgr), "png"),
        "bayer png": compressed(encoded(".png", bayer(rgb, "grbg")), "bayer_grbg8; png compressed "),
    }


COLOURS = colour_forms(RGB)


@pytest.mark.parametrize("form", COLOURS)
def test_colour_encodings(form, inspect, agrees):
    orange = np.full((16, 16, 3), (220, 120, 30), np.uint8)
    assert np.abs(decode_color(colour_forms(orange)[form]).astype(int) - orange).max() <= 3
    agrees(inspect(color=COLOURS[form]))


@pytest.mark.parametrize("message", [image(GREY, "mono8"), image(GREY * np.uint16(257), "mono16", padding=6, big=True)])
def test_monochrome(message, inspect, agrees):
    assert np.array_equal(decode_color(message), GREY[..., None].repeat(3, 2))
    agrees(inspect(color=message))


def inverse_depth(description):
    slope, offset = 10100.0, -1009.0
    quantised = np.nan_to_num(slope / DEPTH + offset).round().astype(np.uint16)
    return compressed(struct.pack("<iff", 0, slope, offset) + encoded(".png", quantised), description)


DEPTHS = {
    "16UC1": image(MM, "16UC1"),
    "mono16": image(MM, "mono16"),
    "padded and big-endian": image(MM, "16UC1", padding=3, big=True),
    "big-endian floats": image(DEPTH, "32FC1", big=True),
    "zeros": image(np.nan_to_num(DEPTH), "32FC1"),
    "infinities": image(np.nan_to_num(DEPTH, nan=np.inf), "32FC1"),
    "png": compressed(encoded(".png", MM), "16UC1; png compressed "),
    "compressedDepth": compressed(bytes(12) + encoded(".png", MM), "16UC1; compressedDepth png"),
    "old compressedDepth": compressed(bytes(12) + encoded(".png", MM), "16UC1; compressedDepth"),
    "inverse": inverse_depth("32FC1; compressedDepth png"),
    "old inverse": inverse_depth("compressedDepth"),
}


@pytest.mark.parametrize("form", DEPTHS)
def test_depth_encodings(form, inspect, agrees):
    np.testing.assert_allclose(decode_depth(DEPTHS[form]), DEPTH, atol=0.0006)
    agrees(inspect(depth=DEPTHS[form]))


def test_depth_in_other_units_needs_the_profiles_scale(inspect, agrees):
    for settings, message in (
        (StreamSettings(depth_scale=0.001), {"depth": image(DEPTH * 1000, "32FC1")}),
        (StreamSettings(points_scale=0.001), {"depth": None, "points": cloud(POINTS * 1000)}),
    ):
        assert "millimetres" in inspect(**message).refusal.message
        agrees(inspect(settings, **message))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (compressed(bytes(40), "16UC1; compressedDepth rvl"), "RVL"),
        (compressed(encoded(".jpg", GREY), "jpeg"), "JPEG"),
        (compressed(encoded(".png", BGR), "png"), "false-colour"),
        (image(RGB, "rgb8"), "picture of depth"),
        (replace(image(MM, "16UC1"), data=np.zeros(99, np.uint8)), "99 bytes"),
    ],
)
def test_unusable_depth_is_refused_by_name_and_2d_goes_on(message, cause, inspect):
    result = inspect(depth=message)
    assert code(result) == "NO_DEPTH"
    assert cause in result.refusal.message
    assert result.wires


@pytest.mark.parametrize("camera", [WIDE, CAMERA])
def test_depth_from_another_sensor_is_registered_or_refused(camera, inspect, agrees):
    header = head(frame="depth")
    depth = image(depth_of(render(world(WIRE, camera=camera), BESIDE)), "32FC1", header)
    given = {"depth": depth, "depth_info": info(camera, header), "tf_static": transform("color", "depth", BESIDE)}
    agrees(inspect(**given))
    assert code(inspect(**given | {"tf_static": None})) == "NO_TRANSFORM"
    assert code(inspect(**given | {"depth_info": None})) == "NO_CALIBRATION"


def test_depth_in_the_colour_frame_with_a_lens_of_its_own_is_registered(inspect, agrees):
    camera = replace(CAMERA, fx=450.0, fy=450.0, cy=260.0)
    agrees(inspect(depth=image(depth_of(scene(WIRE, camera=camera)), "32FC1"), depth_info=info(camera)))


CLOUDS = {
    "organised": cloud(POINTS),
    "unorganised": cloud(POINTS[np.isfinite(DEPTH)][::-1]),
    "padded": cloud(POINTS, point_padding=5, row_padding=7),
    "reordered float64": cloud(POINTS, kind="<f8", order="zxy"),
    "big-endian": cloud(POINTS, kind=">f4"),
    "zeros": cloud(np.nan_to_num(POINTS)),
    "body axes": cloud(transformed(POINTS, np.linalg.inv(BODY)), head(frame="body")),
}


@pytest.mark.parametrize("form", CLOUDS)
def test_cloud_layouts(form, inspect, agrees):
    agrees(inspect(depth=None, points=CLOUDS[form], tf_static=transform("color", "body", BODY)))


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", (-0.25, 0.08, 0.002, -0.001, 0.0)),
        ("plumb_bob", (0.4, 0.1, 0.001, 0.001, 0.01, 0.6, 0.15, 0.02)),
        ("rational_polynomial", (0.4, 0.1, 0.001, 0.001, 0.01, 0.6, 0.15, 0.02)),
        ("equidistant", (0.03, -0.01, 0.002, 0.0)),
    ],
)
def test_lens_distortion_is_applied(model, distortion, inspect):
    camera, wire = replace(CAMERA, model=model, distortion=distortion), span(y=0.35)
    points = np.array([[0.5, 0.3, 1.2], [-0.4, 0.1, 1.0]])
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    expected = project(points[:, None], np.zeros(3), np.zeros(3), camera.matrix, np.array(distortion))[0][:, 0]
    assert camera.project(points) == pytest.approx(expected)
    seen = scene(wire, camera=camera)
    given = {"color": image(photograph(seen), "rgb8"), "depth": image(depth_of(seen), "32FC1")}
    assert error_of(inspect(**given, color_info=info(camera)).target, wire).distance < 0.002
    assert error_of(inspect(**given).target, wire).distance > 0.003


def test_a_rectified_topic_ignores_the_distortion(inspect, agrees):
    raw = replace(CAMERA, fx=640.0, fy=640.0, distortion=(-0.3, 0.1, 0.0, 0.0, 0.0))
    agrees(inspect(topic="/left/image_rect_color", color_info=info(raw, p=info(CAMERA).p)))


@pytest.mark.parametrize(
    "message",
    [
        info(CAMERA.resized(1280, 960)),
        info(CAMERA.resized(1280, 960), binning_x=2, binning_y=2),
        info(Camera(900, 700, 600, 600, 420, 290), roi={"x_offset": 100, "y_offset": 50, "width": 640, "height": 480}),
        info(CAMERA, head(-500, frame="")),
    ],
)
def test_camera_info_is_used_if_it_can_be(message, inspect, agrees):
    agrees(inspect(color_info=message))


@pytest.mark.parametrize("message", [None, info(Camera(640, 480, 0, 0, 0, 0)), info(CAMERA.resized(1280, 720))])
def test_without_a_usable_camera_info_2d_goes_on(message, inspect):
    result = inspect(color_info=message)
    assert code(result) == "NO_CALIBRATION"
    assert result.wires[0].centerline is None


def test_the_mecheye_profile_reads_that_drivers_messages(inspect, agrees):
    """Millimetres, seconds between the captures, no TF, and both calibrations on one topic."""
    offset = rigid(BESIDE[:3, :3], (0.03, 0.015, 0))
    projection = np.column_stack([CAMERA.matrix, -1000 * offset[:3, 3]]).ravel()
    depth, later = depth_of(render(world(WIRE), offset)), head(2, "depth_map")
    pairer = Pairer(read_profile("mecheye").stream)
    for calibration in (info(CAMERA, r=offset[:3, :3].T.ravel(), p=projection), info(CAMERA, later)):
        pairer.add("color_info", calibration, 9)
        pairer.add("depth_info", calibration, 9)
    pairer.add("color", image(BGR, "bgr8"), 9)
    assert pairer.newest(10) is None
    pairer.add("depth", image(depth * 1000, "32FC1", later), 11)
    agrees(Inspector(["wires"]).inspect_frame(build_frame(pairer.newest(11))))
    pairer.add("color", image(BGR, "bgr8", head(4)), 13)
    assert pairer.newest(13.1) is None


def test_a_short_colour_buffer_drops_the_frame_with_a_reason():
    with pytest.raises(InputError, match="has 1000 bytes, but its header says 921600"):
        decode_color(replace(image(RGB, "rgb8"), data=np.zeros(1000, np.uint8)))


def test_sizes_past_the_limits_are_refused_before_allocation():
    with pytest.raises(InputError, match="50 megapixels"):
        decode_color(replace(image(GREY, "mono8"), width=9000, height=9000, step=0))
    with pytest.raises(InputError, match="20 million"):
        decode_points(replace(cloud(np.zeros((1, 3))), width=2**31, point_step=0))
    with pytest.raises(InputError, match="50 megapixels"):
        decode_color(compressed(encoded(".png", np.zeros((7200, 7200), np.uint8)), "png"))
