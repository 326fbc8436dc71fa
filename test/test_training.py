import copy
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import yaml

from substation_perception import Inspector
from substation_perception.core.labels import DAMAGE_CLASSES
from substation_perception.core.resources import share_folder, shipped_model
from substation_perception.inference.manifest import read_manifest
from substation_perception.inference.runtime import open_runtime
from substation_perception.networks.catalog import read_weights
from substation_perception.simulation.dataset import write_dataset
from substation_perception.simulation.world import default_camera
from substation_perception.training import keeper
from substation_perception.training.augment import Sample, paste
from substation_perception.training.gradients import losses, meta_gradient, plain_gradient
from substation_perception.training.loop import Run
from substation_perception.training.recipe import Recipe, read_recipe
from substation_perception.training.sources import read_sources

SMALL = {"size": 128, "crop": 96, "batch": 4, "steps": 4, "start_from": "shipped", "sources": [{"path": "scenes"}]}
SMALL["int8"] = False
SHALLOW = ("backbone.stem", "backbone.blocks.0", "backbone.blocks.1")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_dataset(folder / "scenes", (6, 3, 0), default_camera(128, 96), 0, "damaged", "indoor", None)
    return folder


def recipe(task="wires", **changes):
    return Recipe.parse(SMALL | {"task": task} | changes)


@pytest.mark.parametrize(
    ("task", "preset", "loss"),
    [
        ("wires", "default", "focal"),
        ("wires", "paper", "focal"),
        ("hazards", "default", "ciou"),
        ("hazards", "paper", "yolo"),
    ],
)
def test_each_network_overfits_one_batch_from_scratch_and_runs_exported(task, preset, loss, data, tmp_path):
    changes = {"architecture": {"preset": preset}, "loss": loss, "classes": DAMAGE_CLASSES, "crop": 64, "steps": 40}
    run = Run(recipe(task, start_from="scratch", freeze="nothing", learning_rate=0.004, **changes), data, tmp_path)
    batch = run.batches[0]
    totals = [sum(run.step(batch).values()) for _ in range(40)]
    assert totals[-1] < 0.5 * totals[0]
    model = run.train()
    inputs = {name: value[:1] for name, value in batch.inputs.items()}
    exported = open_runtime(model, read_manifest(model)).run({name: value.numpy() for name, value in inputs.items()})
    np.testing.assert_allclose(exported["scores"], run.average(**inputs).scores()[0], atol=1e-3)


@pytest.mark.parametrize(
    ("task", "module"),
    [("wires", "lp_msr"), ("wires", "dmwa"), ("hazards", "ainm"), ("hazards", "ms_lfe"), ("hazards", "aafm")],
)
def test_each_module_can_be_switched_off(task, module, data, tmp_path):
    whole, without = (
        Run(recipe(task, architecture={module: on}, classes=DAMAGE_CLASSES, augmentation={"dark": 1}), data, tmp_path)
        for on in (True, False)
    )
    assert whole.step(whole.batches[0]) != without.step(without.batches[0])


def test_the_meta_gradient_is_the_query_sets_after_adapting_to_the_support_set(data, tmp_path):
    run = Run(recipe(meta={"tasks": 1, "inner_rate": 0.01}), data, tmp_path)
    support, query, adapted = run.batches[0], run.batches[1], copy.deepcopy(run.network)
    plain_gradient(adapted, support, run.recipe)
    torch.optim.SGD(adapted.parameters(), 0.01).step()
    plain_gradient(adapted, query, run.recipe)
    before = run.network.narrow.weight.clone()
    meta_gradient(run.network, [support, query], run.recipe)
    torch.testing.assert_close(run.network.narrow.weight.grad, adapted.narrow.weight.grad)
    assert torch.equal(run.network.narrow.weight, before)


def test_folds_hold_out_each_image_once(data):
    folds = [read_sources(recipe(folds=3), data, fold) for fold in range(3)]
    held_out = [[example.image for example in validation.examples] for _, (validation,) in folds]
    assert len({image for images in held_out for image in images}) == 9
    for ((training,), _), images in zip(folds, held_out, strict=True):
        assert len({example.image for example in training.examples} - set(images)) == 6


def test_two_processes_train_under_torchrun(data, tmp_path):
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(SMALL | {"task": "wires", "steps": 2}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    train = [
        "-m",
        "substation_perception",
        "train",
        tmp_path / "recipe.yaml",
        "--data",
        data,
        "--out",
        tmp_path / "two",
    ]
    subprocess.run([*torchrun, *train], check=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    together, shipped = read_weights(tmp_path / "two" / "model"), read_weights(shipped_model("wires"))
    alone = Run(recipe(steps=2), data, tmp_path / "one")
    for index in (0, 2):  # The leader's batches.
        alone.step(alone.batches[index])
    assert not torch.equal(together["narrow.weight"], shipped["narrow.weight"])
    assert not torch.allclose(together["narrow.weight"], alone.average.narrow.weight, atol=1e-5)


@pytest.mark.parametrize(("stage", "frozen"), [("finetune", SHALLOW), ("meta", SHALLOW), ("adapt", "backbone")])
def test_frozen_layers_stay_unchanged_in_each_stage(stage, frozen, data, tmp_path):
    staged = read_recipe(f"{stage}_wires").changed(**SMALL)
    run, before = Run(staged, data, tmp_path), read_weights(shipped_model("wires"))
    run.step(*(run.batches[index] for index in range(2 * staged.meta.tasks or 1)))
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


@pytest.mark.parametrize(("allowed_loss", "int8"), [(1, True), (-1, False)])
def test_the_final_graph_is_int8_only_if_that_costs_little(allowed_loss, int8, data, tmp_path, monkeypatch):
    monkeypatch.setattr(keeper, "MAX_INT8_LOSS", allowed_loss)
    model = Run(recipe(int8=True, steps=1), data, tmp_path).train()
    assert read_manifest(model).int8 == int8
    assert ((model / "graph.onnx").stat().st_size < (model / "weights.safetensors").stat().st_size / 2) == int8
    assert {path.name for path in tmp_path.iterdir()} == {"checkpoint.safetensors", "curves", "model"}


def test_a_pasted_object_lands_in_its_new_box():
    blank = Sample(np.zeros((96, 96, 3), "u1"), np.empty((0, 4)), np.empty(0, int), np.ones(2, bool), None, np.ones(3))
    donor = replace(blank, image=blank.image.copy(), boxes=np.array([[10.0, 30, 70, 90]]), labels=np.array([1]))
    donor.image[30:90, 10:70] = 255
    pasted = paste(blank, donor, np.random.default_rng(0))
    rows, columns = np.nonzero(pasted.image[..., 0] > 100)
    assert pasted.labels.tolist() == [1]
    assert pasted.boxes[0] == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=1.5)


def test_the_shipped_recipes_are_valid():
    assert {read_recipe(path.stem).task for path in (share_folder() / "config/recipes").iterdir()} == {
        "wires",
        "hazards",
    }
