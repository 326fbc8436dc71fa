"""A recipe's datasets, divided into what trains and what validates."""

from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError
from ..datasets.example import Split
from ..datasets.formats import read_split
from .recipe import Recipe


def read_sources(recipe: Recipe, data: Path, fold: int | None = None) -> tuple[list[Split], list[Split | None]]:
    """For each source its training split, and its validation split if it validates.

    For a `fold`, the two are pooled and cut into `folds` runs of neighbours, since frames of one video are alike.
    """
    if not any(source.validate_on for source in recipe.sources):
        raise InputError("no source has `validate_on`, so no model could be chosen")
    training: list[Split] = []
    validation: list[Split | None] = []
    for source in recipe.sources:
        path = data / Path(source.path).expanduser()
        train, val = read_split(path, "train"), read_split(path, "val") if source.validate_on else None
        if fold is not None and val is not None:
            pool = train.examples + val.examples
            if len(pool) < recipe.folds:
                raise InputError(f"{path} has {len(pool)} images, too few for {recipe.folds} folds")
            start, stop = (len(pool) * edge // recipe.folds for edge in (fold, fold + 1))
            train, val = replace(train, examples=pool[:start] + pool[stop:]), replace(val, examples=pool[start:stop])
        training.append(train)
        validation.append(val)
    return training, validation
