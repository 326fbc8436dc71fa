"""`substation evaluate`."""

import json
import multiprocessing
import signal
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import cast

from tqdm import tqdm

from ..core.errors import InputError
from ..datasets.formats import layout_of, read_split
from ..evaluation.gates import Gate
from ..evaluation.metrics import Figures, summarize
from ..evaluation.relight import EXPOSURES, NIGHT
from ..evaluation.report import columns_of, headline, write_report
from ..evaluation.runner import MODEL_OPTIONS, Evaluated, Job, evaluate
from ..inference.manifest import Task, read_manifest
from ..inference.runtime import usable_cores
from ..io import outputs
from ..io.bags.names import is_bag
from ..io.sources import find_inputs
from ..pipeline import checked_tasks
from .main import DONE, PARTLY, UNUSABLE, complain
from .options import model_options, profile_of, topics_of

METRICS_FORMAT = 1
METRICS, REPORT = "metrics.json", "report.html"


def run(options: Namespace) -> int:
    earlier = outputs.check_free(options.out, (METRICS, REPORT), options.overwrite)
    gates = [Gate.parse(text) for text in options.require]
    paths = [found for path in options.inputs for found in _expanded(path)]
    conditions = [*EXPOSURES] * options.relight + [*NIGHT] * options.night
    if options.live and (conditions or not all(map(is_bag, paths))):
        raise InputError("--live replays bags as they were recorded: it takes no dataset, --relight or --night")
    if options.labels and (len(paths) > 1 or not is_bag(paths[0])):
        raise InputError("--labels goes with one bag; put NAME.labels beside each of several")
    base = Job(
        paths[0],
        ("wires", "hazards"),
        profile_of(options),
        topics_of(options),
        model_options(options),
        options.split,
        options.labels,
        live=options.live,
    )
    base = replace(
        base,
        tasks=cast(tuple[Task, ...], checked_tasks(options.tasks)) if options.tasks else _labelled_tasks(base, paths),
    )
    models = {"": base}
    if options.compare:
        others = {MODEL_OPTIONS[read_manifest(folder).task]: folder for folder in options.compare}
        models = {"A": base, "B": replace(base, inspector=base.inspector | others, pictures=False)}
    variants = {
        (name, condition): replace(job, condition=condition, pictures=job.pictures and not condition)
        for name, job in models.items()
        for condition in (None, *conditions)
    }
    thresholds = {name: job.thresholds for name, job in models.items()}
    done = iter(_evaluate_all([replace(job, path=path) for job in variants.values() for path in paths], options.jobs))
    runs = {key: [next(done) for _ in paths] for key in variants}

    everything = [each for run in runs.values() for each in run]
    losses = list(dict.fromkeys(loss for each in everything for loss in each.losses))
    for loss in losses:
        complain(loss)
    if not any(each.frames for each in everything):
        return UNUSABLE if all(each.unusable for each in everything) else PARTLY

    def figures_of(name: str) -> Figures:
        by_condition = {
            condition: summarize([(each.frames, each.is_sequence) for each in run], thresholds[name])
            for (model, condition), run in runs.items()
            if model == name
        }
        named = {
            task: str(models[name].inspector[MODEL_OPTIONS[task]] or f"shipped {task} model") for task in base.tasks
        }
        return {"models": named, **by_condition.pop(None), **({"relight": by_condition} if by_condition else {})}

    metrics: Figures = {
        "format": METRICS_FORMAT,
        "mode": "live" if options.live else "direct",
        "inputs": list(map(str, paths)),
    }
    metrics |= figures_of(next(iter(models))) | ({"comparison": figures_of("B")} if options.compare else {})
    metrics |= {"losses": losses, "notes": list(dict.fromkeys(note for each in everything for note in each.notes))}
    metrics["gates"] = [gate.check(metrics) for gate in gates]
    outputs.remove(earlier)
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / METRICS).write_text(json.dumps(metrics, indent=1, allow_nan=False) + "\n", encoding="utf-8")
    named_runs = {f"{name} {condition or 'as recorded'}".strip(): run for (name, condition), run in runs.items()}
    write_report(options.out / REPORT, metrics, named_runs, base.tasks)

    titles, rows = headline(columns_of(metrics))
    for row in (titles, *rows):
        print(f"{row[0]:<48}" + "".join(f"{cell:>15}" for cell in row[1:]))
    print(*metrics["notes"], f"The report is {options.out / REPORT}", sep="\n")
    failed = [gate for gate in metrics["gates"] if not gate["passed"]]
    for gate in failed:
        complain(f"{gate['require']} does not hold: it is {'not measured' if gate['value'] is None else gate['value']}")
    return PARTLY if failed or losses else DONE


def _expanded(path: Path) -> list[Path]:
    """A folder that is neither a bag nor a dataset stands for the bags in it."""
    if not path.is_dir() or is_bag(path):
        return [path]
    if layout_of(path) == "yolo":
        return [path]
    return [found for found in find_inputs(path) if is_bag(found)] or [path]


def _labelled_tasks(job: Job, paths: list[Path]) -> tuple[Task, ...]:
    """Both for a bag; for datasets, those that they label."""
    if any(map(is_bag, paths)):
        return job.tasks
    splits = [read_split(path, job.split) for path in paths]
    classes = {name for split in splits for name in split.classes}
    has_masks = any(split.examples[0].masks[0] is not None for split in splits)
    known = {task: read_manifest(job.model(task), task).classes for task in job.tasks}
    tasks = tuple(task for task in job.tasks if classes & set(known[task]) or (task == "wires" and has_masks))
    if not tasks:
        offered = ", ".join(name for names in known.values() for name in names)
        raise InputError(
            f"none of the dataset's classes ({', '.join(sorted(classes))}) is one of the models' ({offered})"
        )
    return tasks


def _evaluate_all(jobs: list[Job], at_once: int) -> list[Evaluated]:
    """Live runs go one by one, since each measures delay."""
    at_once = 1 if jobs[0].live else min(at_once or usable_cores(), len(jobs))
    if at_once == 1:
        return list(map(evaluate, jobs))
    threads = jobs[0].inspector["threads"] or max(1, usable_cores() // at_once)
    jobs = [replace(job, inspector=job.inspector | {"threads": threads}, progress=False) for job in jobs]
    with multiprocessing.get_context("spawn").Pool(at_once, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        done = list(tqdm(pool.imap(evaluate, jobs), total=len(jobs), unit="run", leave=False, disable=None))
        pool.close()  # Leaving the block would kill the workers before they have released their semaphores.
        pool.join()
    return done
