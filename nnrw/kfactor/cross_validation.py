"""K-fold cross-validation, and the paper's grid search over architectures by it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.progress import progress_bar
from nnrw.kfactor.fitting import checked_architecture, train
from nnrw.kfactor.model import KFactorModel
from nnrw.kfactor.table import KFactorTable

FOLDS = 10
FOLD_REPLICAS = 30  # enough for a central value
HIDDEN_GRID = [(3,), (5,), (10,), (3, 2), (5, 3), (8, 4)]


class Predictor(Protocol):
    def predict(self, points: Array) -> tuple[Array, Array]: ...


Fitted = TypeVar("Fitted", bound=Predictor)


def fit_folds(
    table: KFactorTable, fit: Callable[[KFactorTable], Fitted], seed: int
) -> Iterator[tuple[Fitted, KFactorTable]]:
    """Yield a fit to all rows but one random fold, and that fold, until each row was held out."""
    if len(table) < FOLDS:
        raise NnrwError(f"cross-validation needs {FOLDS} rows or more")
    fold_of = np.random.default_rng(seed).permutation(len(table)) % FOLDS
    for fold in range(FOLDS):
        yield fit(table.select(fold_of != fold)), table.select(fold_of == fold)


def held_out_chi2(
    table: KFactorTable, fit: Callable[[KFactorTable], Predictor], seed: int
) -> float:
    """Return chi2/N of central predictions for rows that the fit has not seen."""
    fits = fit_folds(table, fit, seed)
    return float(sum(held.chi2(model.predict(held.points)[0]) for model, held in fits) / len(table))


def training_and_validation_chi2(model: KFactorModel) -> tuple[Array, Array]:
    """Return chi2/N per replica on seen and on unseen rows.

    The default recipe holds no rows back, so it is trained again on each of ten folds.
    """
    if model.history.training_chi2 is not None and model.history.validation_chi2 is not None:
        return model.history.training_chi2, model.history.validation_chi2
    fit = partial(
        train,
        replicas=FOLD_REPLICAS,
        architecture=model.networks.sizes,
        log=model.input_scaling.log,
        seed=model.seed,
    )
    chi2 = [
        [rows.chi2(refit.replicas(rows.points)) / len(rows) for rows in (refit.table, held)]
        for refit, held in fit_folds(model.table, fit, seed=model.seed)
    ]
    training, validation = np.concatenate(chi2, axis=1)
    return training, validation


@dataclass(frozen=True)
class Search:
    """The held-out chi2/N of each architecture."""

    chi2: dict[tuple[int, ...], float]

    @property
    def best(self) -> tuple[int, ...]:
        return min(self.chi2, key=self.chi2.__getitem__)

    def __str__(self) -> str:
        rows = (
            f"  {'-'.join(map(str, sizes)):<14}{chi2:6.2f}{'  best' if sizes == self.best else ''}"
            for sizes, chi2 in self.chi2.items()
        )
        return "\n".join(["held-out chi2/N by architecture", *rows])


def search(
    table: KFactorTable,
    architectures: Sequence[Sequence[int]] = (),
    *,
    seed: int = 1,
    **options: Any,
) -> Search:
    """Cross-validate each architecture on the same folds. `options` go to `train`."""
    inputs = len(table.inputs)
    grid = architectures or [(inputs, *hidden, 1) for hidden in HIDDEN_GRID]
    options = {"replicas": FOLD_REPLICAS, "seed": seed, **options}

    def score(sizes: tuple[int, ...]) -> float:
        chi2 = held_out_chi2(table, lambda part: train(part, architecture=sizes, **options), seed)
        bar.update()
        return chi2

    checked = [checked_architecture(sizes, inputs) for sizes in grid]
    with progress_bar(len(checked), "searching", "architecture") as bar:
        return Search({sizes: score(sizes) for sizes in checked})
