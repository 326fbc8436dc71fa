#!/usr/bin/env python3
"""One ablation table for each paper. Every row starts from the ImageNet backbone, and sees equally many images.

The runs are kept in --out, and the same command resumes them.
"""

import argparse
import json
from pathlib import Path

from substation_perception.cli.main import main as substation

META_SHARE, BATCHES_PER_META_STEP = 0.25, 4
META = ["meta={tasks: 2}", "learning_rate=0.001", "augmentation={mosaic: 0, dark: 0, glare: 0, uneven: 0}"]
ROWS = {
    "wires": {
        "All modules": [],
        "All modules, another seed": ["seed=1"],
        "Without LP-MSR": ["architecture.lp_msr=false"],
        "Without DMWA": ["architecture.dmwa=false"],
        "Last quarter as meta-training": META,
    },
    "hazards": {
        "All modules": [],
        "All modules, another seed": ["seed=1"],
        "Without AINM": ["architecture.ainm=false"],
        "Without MS-LFE": ["architecture.ms_lfe=false"],
        "Without AAFM": ["architecture.aafm=false"],
        "Without the loss's β": ["illumination_weight=false"],
    },
}
MEASURES = {
    "wires": [("wire_masks", "wires", "iou"), ("wire_damage", "damage", "map50")],
    "hazards": [("hazards", "hazards", "map50")],
}


def run(*arguments: object) -> None:
    if status := substation(list(map(str, arguments))):
        raise SystemExit(status)


def trained(task: str, changes: list[str], steps: int, out: Path, options: argparse.Namespace) -> Path:
    if changes is META:
        first = trained(task, [], round(steps * (1 - META_SHARE)), out / "first", options)
        changes, steps = [*META, f"start_from={first}"], round(steps * META_SHARE / BATCHES_PER_META_STEP)
    changes = [*changes, f"steps={steps}", "int8=false", "distillation=0"]
    settings = [word for change in changes for word in ("--set", change)]
    run("train", task, "--data", options.data, "--out", out, "--threads", options.threads, *settings)
    return out / "model"


def by_lighting(task: str, model: Path, dataset: str, kind: str, measure: str, options: argparse.Namespace) -> str:
    out = model.parent / dataset
    if not (out / "metrics.json").exists():
        chosen = ["--wire-model" if task == "wires" else "--hazard-model", model, "--threads", options.threads]
        run("evaluate", options.data / dataset, "--out", out, "--split", "test", "--relight", "--jobs", 1, *chosen)
    metrics = json.loads((out / "metrics.json").read_bytes())
    return " / ".join(f"{each[kind][measure]:.3f}" for each in (metrics, *metrics["relight"].values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that the shipped recipes train from")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--threads", type=int, default=0)
    options, lines = parser.parse_args(), []
    for task, rows in ROWS.items():
        titles = [f"{dataset} {measure}" for dataset, _, measure in MEASURES[task]]
        lines += ["", f"| Normal / dark / glare | {' | '.join(titles)} |", "|---" * (1 + len(titles)) + "|"]
        for number, (name, changes) in enumerate(rows.items()):
            model = trained(task, changes, options.steps, options.out / f"{task}_{number}", options)
            lines.append(f"| {name} | {' | '.join(by_lighting(task, model, *m, options) for m in MEASURES[task])} |")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
