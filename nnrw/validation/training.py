"""A model for each fold, by either recipe."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nnrw.base.progress import progress_bar
from nnrw.model.model import Model
from nnrw.ratios.ratios import Ratios
from nnrw.training.memory import check_paper_memory
from nnrw.training.trainer import train_on
from nnrw.validation.folds import Fold


@dataclass(frozen=True)
class Training:
    """The options of `nnrw.train`."""

    recipe: str = "default"
    replicas: int = 20
    seed: int = 1
    device: str = "cpu"
    inputs: int | None = None
    max_steps: int | None = None

    def models(self, ratios: Ratios, folds: Sequence[Fold]) -> Iterator[Model]:
        """Yield for each fold the model that saw every other variation."""
        if self.recipe == "paper":
            yield from self._paper_models(ratios, folds)
            return
        with progress_bar(len(folds), "validating", "model") as bar:
            for fold in folds:
                yield train_on(without(ratios, fold), **dataclasses.asdict(self))
                bar.update()

    def _paper_models(self, ratios: Ratios, folds: Sequence[Fold]) -> Iterator[Model]:
        check_paper_memory(ratios, self.replicas, self.inputs, len(folds))
        # The default's model checks the input, and has all that is needed but the networks.
        frame = train_on(ratios, "default", self.replicas, self.seed, self.device)
        trained = frame.bins.trained
        from nnrw.training.paper_recipe import paper_networks  # imports torch

        options = self.replicas, self.seed, self.device, self.inputs, self.max_steps
        per_fold, _ = paper_networks(ratios, folds, trained, *options)
        for fold, networks in zip(folds, per_fold, strict=True):
            couplings = without(ratios, fold).couplings
            yield dataclasses.replace(frame, couplings=couplings, networks=networks)


def without(ratios: Ratios, fold: Fold) -> Ratios:
    return ratios.only(name for name in ratios.sources if name not in fold)
