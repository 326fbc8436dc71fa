import numpy as np
import pytest
from scenes import CAMERA, depth_of, scene, span
from streams import back_projected

from substation_perception.core.geometry import nearest_on_line
from substation_perception.core.labels import DAMAGE_CLASSES
from substation_perception.datasets.formats import read_split
from substation_perception.simulation.world import Flaw


def test_every_wire_pixel_lies_one_radius_from_the_true_axis():
    wire = span(y=0.2, radius=0.016)
    seen = scene(wire)
    points = back_projected(seen.depth, CAMERA)[seen.wire_ids > 0][::97]
    distances = [np.linalg.norm(point - nearest_on_line(point, wire.axis)[0]) for point in points]
    assert distances == pytest.approx([0.016] * len(points), abs=2e-5)


@pytest.mark.parametrize("label", DAMAGE_CLASSES)
def test_damage_changes_the_picture_inside_its_box(label):
    material = "insulated" if label == "stripped" else "stranded"
    healthy, flawed = (scene(span(material=material, flaws=flaws)) for flaws in ([], [Flaw(label, 1.8, 0.06, 3)]))
    left, top, right, bottom = flawed.damage[0].box
    changed = np.abs(flawed.rgb.astype(int) - healthy.rgb).max(2) > 25
    assert changed[top - 3 : bottom + 3, left - 3 : right + 3].sum() == changed.sum() > 30


def test_the_sensors_have_their_stated_faults():
    seen = scene(span())
    wire, wall = seen.wire_ids > 0, np.s_[:150]
    stereo, structured = depth_of(seen, "stereo"), depth_of(seen, "structured")
    assert np.std(structured[wall]) == pytest.approx(0.0005 * 3**2, rel=0.05)
    assert np.std(600 * 0.05 / stereo[wall]) == pytest.approx(0.08, rel=0.1)
    assert np.mean(~(stereo[wire] < 1.5)) == pytest.approx(0.3, abs=0.05)
    assert np.count_nonzero(stereo[~wire] < 1.5) > 500
    assert np.isnan(structured[wire]).mean() > 0.1


def test_a_dataset_repeats_by_its_seed_and_is_never_overwritten(tmp_path, substation):
    options = ("--size", "160x128", "--train", 6, "--val", 1)
    for name in "ab":
        assert substation("simulate", "dataset", "--out", tmp_path / name, *options)[0] == 0
    first, second = (
        [each.image.read_bytes() for each in read_split(tmp_path / name, "train").examples] for name in "ab"
    )
    assert first == second
    assert len(set(first)) == 6
    assert substation("simulate", "dataset", "--out", tmp_path / "a")[0] == 2
