"""`substation train`."""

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
    model = Run(read_recipe(options.recipe, options.set), options.data, options.out, options.device).train(
        options.workers
    )
    print(f"The best model is in {model}")
    return DONE
