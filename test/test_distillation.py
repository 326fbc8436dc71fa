import cv2
import numpy as np
import pytest
import torch
from test_training import data, recipe  # noqa: F401

from substation_perception import InputError
from substation_perception.core.labels import DAMAGE_CLASSES
from substation_perception.networks.catalog import load_network
from substation_perception.training import start
from substation_perception.training.distillation import STRIDE
from substation_perception.training.loop import Run

PLAIN_LIGHT = dict.fromkeys(("hue", "dark", "glare", "uneven", "blur", "monochrome"), 0)


class BrightnessTeacher:
    """Its only feature is each patch's brightness, so a lesson can be checked against the augmented image."""

    def __init__(self, device):
        pass

    def features(self, rgb):
        levels = cv2.resize(rgb.mean(2), (32, 24), interpolation=cv2.INTER_AREA)
        return torch.tensor(levels / 255, dtype=torch.float32)[..., None].expand(-1, -1, 384)


@pytest.fixture
def distilled(data, monkeypatch):  # noqa: F811
    monkeypatch.setattr(start, "Teacher", BrightnessTeacher)
    return lambda out, task="hazards", **changes: Run(
        recipe(task, distillation=3, classes=DAMAGE_CLASSES, **changes), data, out
    )


@pytest.mark.parametrize("shares", [{"mosaic": 0}, {"mosaic": 1}, {"mosaic": 0, "paste": 1}])
def test_the_teachers_features_follow_the_image_through_the_augmentation(shares, distilled, tmp_path):
    batch = distilled(tmp_path, augmentation=PLAIN_LIGHT | shares, batch=16).batches[0]
    levels, agreements = torch.nn.functional.avg_pool2d(batch.intensity.float(), STRIDE), []
    for level, taught in zip(levels, batch.taught, strict=True):
        whole = taught[-1] == 1
        agreements.append(abs(np.corrcoef(level[whole], taught[-2][whole])[0, 1]))
    assert np.median(agreements) > 0.95


def test_the_student_learns_resumes_and_leaves_an_ordinary_model(distilled, tmp_path):
    run = distilled(tmp_path, steps=40)
    batch = run.batches[0]
    errors = [run.step(batch)["imitation"] for _ in range(20)]
    assert errors[-1] < 0.5 * errors[0]
    run.save()
    resumed = distilled(tmp_path, steps=40)
    assert resumed.step(batch) == pytest.approx(run.step(batch))
    assert load_network(resumed.train())[0].state_dict().keys() == run.network.state_dict().keys()


def test_only_the_default_hazard_network_has_a_teacher(distilled, tmp_path):
    with pytest.raises(InputError, match="default hazard network"):
        distilled(tmp_path, "wires")
