"""`substation train`."""

import statistics
from argparse import Namespace

import torch

from ..core.allocator import keep_buffers
from ..training.loop import Run
from ..training.recipe import read_recipe
from .main import DONE


def run(options: Namespace) -> int:
    keep_buffers(2000)
    torch.set_flush_denormal(True)
    if options.threads:
        torch.set_num_threads(options.threads)
    recipe, scores = read_recipe(options.recipe, options.set), []
    for fold in range(recipe.folds) if recipe.folds > 1 else [None]:
        out = options.out if fold is None else options.out / f"fold_{fold + 1}"
        training = Run(recipe, options.data, out, options.device, fold)
        model = training.train(options.workers)
        scores.append(training.progress.best_fitness)
        if training.team.leads:
            print(f"The best model is in {model}; the mean of its validation figures is {scores[-1]:.3f}")
    if len(scores) > 1 and training.team.leads:
        print(f"Over {len(scores)} folds: {statistics.mean(scores):.3f} ± {statistics.stdev(scores):.3f}")
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
    return DONE
