"""The k-factor paper's four figures, as PNG and PDF."""

import logging

from nnrw.base.arrays import Array
from nnrw.base.output import PathLike, filling
from nnrw.kfactor.cross_validation import FOLDS
from nnrw.kfactor.model import KFactorModel
from nnrw.kfactor.writing import PREDICTION_FIGURE, TRAINING_FIGURES
from nnrw.plots.kfactor_replicas import chi2_and_epochs, training_against_validation
from nnrw.plots.kfactor_slices import slices
from nnrw.plots.style import save


def save_training_figures(model: KFactorModel, folder: PathLike, *, force: bool = False) -> None:
    """Write `replicas`, `validation` and `fit`: the paper's figures 1 to 3."""
    with filling(folder, TRAINING_FIGURES, force) as draft:
        save(chi2_and_epochs(model), draft / "replicas")
        save(slices(model), draft / "fit")
        if model.recipe == "paper" or len(model.table) >= FOLDS:
            save(training_against_validation(model), draft / "validation")
        else:
            logging.getLogger("nnrw").warning("too few rows to cross-validate; no validation plot")


def save_prediction_figure(
    model: KFactorModel, points: Array, folder: PathLike, *, force: bool = False
) -> None:
    """Write `prediction`: the paper's figure 4."""
    with filling(folder, PREDICTION_FIGURE, force) as draft:
        save(slices(model, points), draft / "prediction")
