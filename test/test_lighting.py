import cv2
import numpy as np
import pytest
from scenes import photograph, scene, span

from substation_perception import Frame, Inspector
from substation_perception.inference.inputs import wire_inputs
from substation_perception.io.images import write_image
from substation_perception.lighting.calibration import read_curve
from substation_perception.lighting.lux import RANGES, estimate_lux, lux_range
from substation_perception.lighting.normalization import ainm
from substation_perception.lighting.retinex import Retinex, enhancement_strength
from substation_perception.lighting.visibility import blindness
from substation_perception.simulation.backdrops import yard
from substation_perception.simulation.light import expose

RNG = np.random.default_rng(0)
YARD = yard((192, 256), RNG)


def flat(level, noise=0.0):
    return (level + np.random.default_rng(1).normal(0, noise, (480, 640, 3))).clip(0, 255).astype(np.uint8)


def test_ainm_is_equations_1_to_5():
    f0 = YARD / 255
    f1 = f0 ** (np.log(0.5) / np.log(f0.mean((0, 1))) + 0.5 * f0.std((0, 1)))
    np.testing.assert_allclose(ainm(YARD), (f1 - f1.mean((0, 1))) / f1.std((0, 1)), atol=1e-4)


@pytest.mark.parametrize("level", [0, 1, 128, 255])
def test_flat_images_stay_finite(level):
    assert np.abs(ainm(flat(level))).max() < 1e-3
    assert np.abs(wire_inputs(flat(level), 10, 1)["image"].astype(int) - 128).max() <= 1


@pytest.mark.parametrize("lux", [10, 2e5])
def test_retinex_on_the_pyramid_is_algorithm_4(lux):
    dark, retinex = expose(YARD, 0.03, RNG), Retinex.for_lux(lux)
    level = dark + 1.0
    blurs = [cv2.GaussianBlur(level, (0, 0), sigma, borderType=cv2.BORDER_REFLECT) for sigma in retinex.sigmas]
    reflectance = np.mean([np.log(level) - np.log(blur) for blur in blurs], 0)
    restoration = np.log(retinex.alpha * level + 1) - np.log(level.sum(2, keepdims=True) + 1)
    expected = (retinex.gain * reflectance * restoration + 128).clip(0, 255)
    assert np.abs(wire_inputs(dark, lux, 1)["image"][0] - expected).mean() < 1.5


def test_the_papers_ranges_have_no_holes():
    assert [lux_range(lux) for lux in (199, 400, 7999, 10_000, 79_000, 100_000)] == list(RANGES)
    strengths = np.array([enhancement_strength(lux) for lux in range(100, 1200)])
    assert np.abs(np.diff(strengths)).max() < 0.01
    assert not strengths[300:501].any()
    assert np.all(np.diff([estimate_lux(np.full((9, 9, 3), level, "u1")) for level in range(256)]) > 0)


def test_a_stream_switches_enhancement_with_hysteresis_and_trusts_a_meter():
    inspector, rgb = Inspector(["wires"]), YARD
    lightings = [inspector.track(Frame(rgb, lux=lux)).lighting for lux in (500, 395, 300, 395, 410)]
    assert [lighting.enhanced for lighting in lightings] == [False, False, True, True, False]
    assert (lightings[2].lux, lightings[2].measured) == (300, True)
    assert not inspector.inspect(rgb, lux=float("nan")).lighting.measured


@pytest.mark.parametrize(
    ("level", "noise", "word"), [(0, 0, "black"), (3, 3, "black"), (255, 0, "saturated"), (90, 6, "blank")]
)
def test_a_camera_that_cannot_see_says_so(level, noise, word, inspector):
    result = inspector.inspect(flat(level, noise))
    assert word in result.cannot_see
    assert result.refusal.code == "CANNOT_SEE"


def test_little_is_enough_to_see():
    assert blindness(expose(photograph(scene(span(radius=0.004))), 0.02, RNG)) is None
    assert blindness(cv2.circle(flat(2, 2), (99, 99), 5, (255, 160, 30), -1)) is None
    assert blindness(cv2.line(flat(255), (0, 99), (640, 120), (200, 200, 200), 3)) is None


@pytest.fixture
def calibrate(tmp_path, substation):
    for level in (20, 80, 200):
        write_image(tmp_path / f"é {level}.png", flat(level)[:8, :8])

    def run(text):
        (tmp_path / "readings.csv").write_bytes(text.encode())
        return substation("calibrate", tmp_path / "readings.csv", "--out", tmp_path / "curve.yaml")

    return run


@pytest.mark.parametrize(
    "text",
    [
        "image,lux\né 20.png,12.5\né 80.png,300\né 200.png,9000\n",
        '\ufeffYard, May\r\n\r\nLux;Image\r\n9000;"é 200.png"\r\n12,5;é 20.png\r\n;\r\n300 lx;é 80.png',
    ],
)
def test_calibrate_fits_the_readings(text, calibrate, tmp_path):
    assert calibrate(text) == (0, [])
    assert np.ravel(read_curve(tmp_path / "curve.yaml")) == pytest.approx([20, 12.5, 80, 300, 200, 9000])
    calibrated = Inspector(["hazards"], lux_calibration=tmp_path / "curve.yaml")
    assert calibrated.inspect(flat(80)).lighting.lux == pytest.approx(300)
    assert "already exists" in calibrate(text)[1][0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image;lux\né 20.png;1.234", "line 2"),
        ("image,lux\né 20.png,12,5", "line 2"),
        ("image,light\n", "no header"),
        ("image,lux\né 20.png,900\né 80.png,500\né 200.png,100", "auto-exposure"),
    ],
)
def test_calibrate_names_what_it_cannot_use(text, cause, calibrate):
    status, (message,) = calibrate(text)
    assert (status, cause in message) == (2, True)
