"""Figures 1 and 2 of the k-factor paper: how the replicas' training went."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nnrw.kfactor.cross_validation import training_and_validation_chi2
from nnrw.kfactor.model import KFactorModel
from nnrw.plots.style import BLUE, RED, panels, talk_style

BINS = 25


@talk_style()
def chi2_and_epochs(model: KFactorModel) -> Figure:
    """Each replica's chi2 against the table, and the epoch at which it stopped."""
    table = model.table
    figure, ((left, right),) = panels(1, 2)
    left.hist(table.chi2(model.replicas(table.points)) / len(table), BINS, label="replicas")
    central = model.consistency.chi2 / len(table)
    left.axvline(central, color=RED, label=f"their mean prediction: {central:.2f}")
    left.set(xlabel=r"$\chi^2/N$ to the table", ylabel="replicas")
    left.margins(y=0.25)
    left.legend(loc="upper right")
    epochs = model.history.epochs
    right.hist(epochs, np.arange(0.5, epochs.max() + (width := epochs.max() // BINS + 1), width))
    right.set(xlabel="stopping epoch", ylabel="replicas")
    right.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


@talk_style()
def training_against_validation(model: KFactorModel) -> Figure:
    """The chi2 on rows that a replica was trained on, and on rows that it was not."""
    training, validation = training_and_validation_chi2(model)
    figure, ((left, right),) = panels(1, 2)
    edges = np.histogram_bin_edges(np.concatenate([training, validation]), BINS)
    left.hist(training, edges, alpha=0.6, color=BLUE, label="training")
    left.hist(validation, edges, alpha=0.6, color=RED, label="validation")
    left.set(xlabel=r"$\chi^2/N$", ylabel="replicas")
    left.legend()
    right.plot(training, validation, ".", color=BLUE, alpha=0.5, label="replicas")
    right.plot(training.mean(), validation.mean(), "s", color=RED, markersize=9, label="mean")
    right.set(xlabel=r"training $\chi^2/N$", ylabel=r"validation $\chi^2/N$")
    right.legend()
    figure.suptitle(
        "Each replica's two halves, against its smeared data"
        if model.recipe == "paper"
        else "Ten-fold cross-validation, against the table"
    )
    return figure
