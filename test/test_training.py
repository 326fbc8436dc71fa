import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import yaml

from substation_perception import Inspector
from substation_perception.core.resources import share_folder, shipped_model
from substation_perception.inference.manifest import read_manifest
from substation_perception.simulation.dataset import write_dataset
from substation_perception.simulation.world import default_camera
from substation_perception.training.export import read_weights
from substation_perception.training.loop import Run, losses
from substation_perception.training.recipe import Recipe, read_recipe

SMALL = {"size": 128, "crop": 96, "batch": 4, "steps": 4, "start_from": "shipped", "sources": [{"path": "scenes"}]}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_dataset(folder / "scenes", (6, 3, 0), default_camera(128, 96), 0, "damaged", "indoor", None)
    return folder


def recipe(task="wires", **changes):
    return Recipe.parse(SMALL | {"task": task} | changes)


@pytest.mark.parametrize("task", ["wires", "hazards"])
def test_each_network_overfits_one_batch_from_scratch(task, data, tmp_path):
    run = Run(recipe(task, start_from="scratch", freeze="nothing", steps=40, learning_rate=0.005), data, tmp_path)
    batch = run.batches[0]
    totals = [sum(run.step(batch).values()) for _ in range(40)]
    assert totals[-1] < 0.4 * max(totals)


@pytest.mark.parametrize(
    ("freeze", "frozen"), [("shallow", ("backbone.stem", "backbone.blocks.1")), ("backbone", "backbone")]
)
def test_frozen_layers_stay_unchanged(freeze, frozen, data, tmp_path):
    run, before = Run(recipe(freeze=freeze), data, tmp_path), read_weights(shipped_model("wires"))
    run.step(run.batches[0])
    changed = [name for name, value in run.network.state_dict().items() if not torch.equal(value, before[name])]
    assert not [name for name in changed if name.startswith(frozen)]
    assert "merge4.0.conv.weight" in changed


def test_a_resumed_run_matches_an_uninterrupted_one(data, tmp_path):
    whole, halted = Run(recipe(), data, tmp_path / "whole"), Run(recipe(), data, tmp_path)
    for step in range(4):
        whole.step(whole.batches[step])
    for step in range(2):
        halted.step(halted.batches[step])
    halted.save()
    resumed = Run(recipe(), data, tmp_path)
    resumed.train()
    torch.testing.assert_close(resumed.average.state_dict(), whole.average.state_dict(), rtol=0, atol=0)


def test_the_loss_ignores_what_a_source_does_not_label(data, tmp_path):
    run = Run(recipe(), data, tmp_path)
    batch = run.batches[0]
    prediction = run.network(**batch.inputs)
    nothing = {name: torch.zeros_like(getattr(batch, name)) for name in ("labelled_masks", "labelled_classes")}
    boxless = replace(batch, labels=torch.full_like(batch.labels, -1))
    labelled, unlabelled = (losses(prediction, each, run.recipe) for each in (boxless, replace(boxless, **nothing)))
    for name in ("wire", "insulation", "damage", "objectness"):
        assert labelled[name] > 0
        assert unlabelled[name] < 1e-12


def test_boxes_and_masks_move_together_in_augmentation(data, tmp_path):
    turning = recipe(sources=[{"path": "scenes", "turn": True}], augmentation={"mosaic": 0.5}, batch=24)
    batch, checked = Run(turning, data, tmp_path).batches[0], 0
    for boxes, labels, masks in zip(batch.boxes, batch.labels, batch.masks, strict=True):
        for left, top, right, bottom in boxes[labels >= 0].round().long().tolist():
            checked += bool(masks[2, top:bottom, left:right].float().mean() > 10)
    assert checked >= 0.9 * (batch.labels >= 0).sum() > 5


def test_fine_tuning_with_a_new_class_leaves_a_model_that_runs(data, tmp_path, substation):
    shutil.copytree(data / "scenes", tmp_path / "scenes")
    names = {"train": "images/train", "val": "images/val", "names": ["nest", "smoke", "kite", "ice"]}
    (tmp_path / "scenes" / "data.yaml").write_text(yaml.safe_dump(names))
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(SMALL | {"task": "hazards"}))
    command = ("train", tmp_path / "recipe.yaml", "--data", tmp_path, "--out", tmp_path / "run", "--set", "steps=2")
    assert substation(*command)[0] == 0
    model = tmp_path / "run" / "model"
    assert read_manifest(model).classes == ("fire", "smoke", "water", "animal", "nest", "kite", "ice")
    assert "Trained for 2 steps" in (model / "README.md").read_text()
    assert substation("export", model, "--out", tmp_path / "larger", "--size", 160)[0] == 0
    rgb = np.random.default_rng(0).integers(0, 255, (9, 12, 3), np.uint8).repeat(10, 0).repeat(10, 1)
    assert Inspector(["hazards"], hazard_model=tmp_path / "larger", min_score=0).inspect(rgb).hazards
    assert "another seed" in substation(*command, "--set", "seed=9")[1][0]
    assert "setps: unknown key" in substation(*command, "--set", "setps=9")[1][0]


def test_the_shipped_recipes_are_valid():
    assert {read_recipe(path.stem).task for path in (share_folder() / "config/recipes").iterdir()} == {
        "wires",
        "hazards",
    }
