import json
import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scenes import CAMERA, SHARED, located, scene, span

from substation_perception import Frame
from substation_perception.core.resources import shipped_model
from substation_perception.core.result import Alarm, Detection, Lighting
from substation_perception.evaluation.judge import Outcome, judge
from substation_perception.evaluation.metrics import summarize
from substation_perception.evaluation.relight import NIGHT, relight
from substation_perception.evaluation.truth import Truth
from substation_perception.io.images import write_image
from substation_perception.simulation.world import Flaw

SEEN = scene(span(flaws=[Flaw("burn", 1.8, 0.06, 1)]))
FIRE = Detection("fire", 1.0, (10, 10, 110, 110))
THRESHOLDS = {"hazards": {"fire": 0.5, "smoke": 0.5}, "damage": {"burn": 0.5}}
BOXES = (FIRE, Detection("burn", 1.0, SEEN.damage[0].box))
TRUTH = Truth(BOXES, ("fire", "smoke", "burn"), SEEN.wire_ids, SEEN.damage_ids > 0, [SEEN.wires[0].axis], "indoor")
FOUND = located(SEEN, "exact")
PERFECT = replace(
    FOUND,
    hazards=(FIRE,),
    alarms=(Alarm("fire", 1, FIRE.box, 1, True, 0, 0),),
    damage=(replace(FOUND.damage[0], label="burn"),),
    lighting=Lighting(500, "indoor", False),
)
BOTH = {"wires": 0.03, "hazards": 0.01}


def flattened(figures, prefix=""):
    for key, value in figures.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.") if key != "lighting" else ()
        else:
            yield prefix + key, value


def metrics_of(outcome=lambda step: Outcome(PERFECT, BOTH)):
    frames = [
        judge(Frame(SEEN.rgb, camera=CAMERA, stamp_ns=step * 10**9), TRUTH, outcome(step), THRESHOLDS)
        for step in range(4)
    ]
    return dict(flattened(summarize([(frames, True)], THRESHOLDS)))


def moved_by(outcome):
    before, after = metrics_of(), metrics_of(outcome)
    return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}


def test_perfect_predictions_score_1():
    metrics = metrics_of()
    for kind in ("hazards", "damage", "damage.masks", "wires.masks"):
        assert [metrics[f"{kind}.{name}"] for name in ("map50", "map50_95", "precision", "recall", "f1")] == [1] * 5
    assert [
        metrics[key] for key in ("wires.iou", "damage.masks.iou", "target.answered_share", "target.sigma_coverage")
    ] == [1] * 4
    assert [
        metrics[f"alarms.{key}"] for key in ("time_to_alarm_s.max", "false_alarms_per_hour", "missed_episodes")
    ] == [0] * 3


def test_a_shifted_box_moves_only_the_strict_precision():
    shifted = replace(PERFECT, hazards=(replace(FIRE, box=(30, 10, 130, 110)),))
    assert moved_by(lambda step: Outcome(shifted, BOTH)) == {
        "hazards.map50_95": 0.4,
        "hazards.classes.fire.ap50_95": 0.4,
    }


def test_an_offset_of_10_mm_moves_only_the_position_metrics():
    target = PERFECT.target
    off = replace(PERFECT, target=replace(target, position=target.position + 0.01 * target.approach))
    moved = moved_by(lambda step: Outcome(off, BOTH))
    assert moved.pop("target.within_8mm_3deg") == 0
    assert moved == pytest.approx(
        {f"target.position_error_mm.{key}": 10 for key in ("median", "p95", "p99", "max")}, abs=0.4
    )


def test_dropped_frames_move_only_the_counts():
    moved = moved_by(lambda step: Outcome(PERFECT, {"hazards": 0.01} if step == 2 else BOTH))
    assert {key: value for key, value in moved.items() if not key.endswith(".truths")} == {
        "timing.wires.dropped_frames": 1
    }


def test_late_and_false_alarms():
    smoke = Alarm("smoke", 1, FIRE.box, 2, True, 0, 0)
    metrics = metrics_of(lambda step: Outcome(replace(PERFECT, alarms=(smoke, *PERFECT.alarms * (step >= 2))), BOTH))
    assert (metrics["alarms.time_to_alarm_s.median"], metrics["alarms.false_alarms_per_hour"]) == (2, 1200)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the reference definition")
@pytest.mark.parametrize("condition", ["dark", "glare"])
def test_relighting_is_the_reference_one(condition):
    from runpy import run_path

    reference = run_path(str(SHARED.parent / "tools" / "relight.py"))["relight"]
    assert np.array_equal(relight(SEEN.rgb, condition, 3), reference(SEEN.rgb[..., ::-1], condition, 3)[..., ::-1])


@pytest.mark.parametrize("condition", NIGHT)
def test_a_night_condition_repeats_exactly_and_darkens(condition):
    night = relight(SEEN.rgb, condition, 3)
    assert np.array_equal(night, relight(SEEN.rgb, condition, 3))
    assert (night.shape, night.dtype) == (SEEN.rgb.shape, np.uint8)
    assert 0 < night.mean() < SEEN.rgb.mean()
    assert np.ptp(night, axis=2).any() == (condition != "infrared")


def evaluated(substation, out, *arguments):
    status, errors = substation("evaluate", *arguments, "--out", out)
    return status, errors, json.loads((out / "metrics.json").read_text())


def test_a_simulated_bag_is_scored_repeatably_and_gated(bag, tmp_path, substation):
    options = (bag, "--fixed-frame", "map", "--require", "target.position_error_mm.max<10")
    status, errors, first = evaluated(substation, tmp_path / "a", *options)
    assert (status, errors) == (0, [])
    assert first["wires"]["iou"] > 0.7
    assert first["lighting"]["indoor"]["frames"] == 8
    status, errors, second = evaluated(
        substation, tmp_path / "b", *options, "--require", "wires.iou>=1", "--require", "no.such>0"
    )
    assert (status, len(errors), "not measured" in errors[1]) == (1, 2, True)
    assert second | {"timing": 0, "gates": 0} == first | {"timing": 0, "gates": 0}
    assert substation("evaluate", bag, "--out", tmp_path / "a")[0] == 2


def test_exported_frames_come_back_as_truth_and_as_training_data(bag, tmp_path, substation):
    copy = shutil.copytree(bag, tmp_path / "walk")
    labels = tmp_path / "walk.labels"
    assert substation("export", copy, "--out", labels, "--every", 0.2)[0] == 0
    _, _, own = evaluated(substation, tmp_path / "own", copy, "--tasks", "wires")
    assert (own["wires"]["iou"], "model-labelled" in own["notes"][0]) == (1, True)

    file = labels / "annotations" / "instances_default.json"
    corrected = json.loads(file.read_text()) | {"info": {"description": ""}}
    corrected["annotations"] = [each for each in corrected["annotations"] if each["image_id"] != 1]
    file.write_text(json.dumps(corrected))
    _, _, checked = evaluated(substation, tmp_path / "checked", copy, "--tasks", "wires")
    assert (checked["wires"]["iou"], checked["notes"]) == (0.75, [])
    small = ("--set", "steps=2", "--set", "batch=2", "--set", "crop=96")
    assert substation("train", "finetune_wires", "--data", labels, "--out", tmp_path / "run", *small)[0] == 0
    options = ("--tasks", "wires", "--compare", tmp_path / "run/model", "--relight", "--night")
    _, _, both = evaluated(substation, tmp_path / "both", labels, *options)
    assert set(both["comparison"]["relight"]) == {"dark", "glare", *NIGHT}
    assert both["comparison"]["wires"]["iou"] != both["wires"]["iou"] == 1


@pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("CI"), reason="needs Chromium")
def test_names_stay_text_in_a_real_browser(tmp_path, substation):
    name = "<img src=x onerror=document.title='run'>{{ 7*7 }}"
    model = shutil.copytree(shipped_model("hazards"), tmp_path / "model")
    (model / "model.json").write_text((model / "model.json").read_text().replace("fire", name))
    write_image(tmp_path / "set/images" / f"{name}.png", SEEN.rgb)
    (tmp_path / "set/labels").mkdir()
    (tmp_path / "set/labels" / f"{name}.txt").write_text("0 .5 .5 .2 .2")
    (tmp_path / "set/data.yaml").write_text(json.dumps({"val": "images", "names": [name]}))
    assert substation("evaluate", tmp_path / "set/data.yaml", "--out", tmp_path, "--hazard-model", model)[0] == 0
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    page = subprocess.check_output(["chromium", *flags, "--dump-dom", (tmp_path / "report.html").as_uri()], text=True)
    assert "<title>Inspection evaluation</title>" in page
    assert page.count("&lt;img src=x onerror=document.title='run'&gt;{{ 7*7 }}") >= 3
    assert "<polyline" in page
    assert "http" not in (tmp_path / "report.html").read_text().replace("http-equiv", "").split("base64")[0]
