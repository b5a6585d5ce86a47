"""A model for each fold, by either recipe."""

import dataclasses
from collections.abc import Iterator, Sequence

from nnrw.base.progress import progress_bar
from nnrw.model.model import Model
from nnrw.ratios.ratios import Ratios
from nnrw.training.memory import check_paper_memory
from nnrw.training.options import TrainingOptions
from nnrw.training.trainer import train_on
from nnrw.validation.folds import Fold


def fold_models(ratios: Ratios, folds: Sequence[Fold], options: TrainingOptions) -> Iterator[Model]:
    """Yield for each fold the model that saw every other variation."""
    if options.recipe == "paper":
        yield from _paper_models(ratios, folds, options)
        return
    with progress_bar(len(folds), "validating", "model") as bar:
        for fold in folds:
            yield train_on(without(ratios, fold), options)
            bar.update()


def _paper_models(
    ratios: Ratios, folds: Sequence[Fold], options: TrainingOptions
) -> Iterator[Model]:
    check_paper_memory(ratios, options.replicas, options.inputs, len(folds))
    # The default's model checks the input, and has all that is needed but the networks.
    frame = train_on(
        ratios, TrainingOptions("default", options.replicas, options.seed, options.device)
    )
    from nnrw.training.paper_recipe import paper_networks  # imports torch

    per_fold = paper_networks(ratios, folds, frame.bins.trained, options)
    for fold, networks in zip(folds, per_fold, strict=True):
        couplings = without(ratios, fold).couplings
        yield dataclasses.replace(frame, couplings=couplings, networks=networks)


def without(ratios: Ratios, fold: Fold) -> Ratios:
    return ratios.only(name for name in ratios.sources if name not in fold)
