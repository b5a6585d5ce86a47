"""The figures of a validation report."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from nnrw.base.errors import NnrwError
from nnrw.plots.bin_rows import bands_through_points, predicted_over_true
from nnrw.plots.held_out import errors_by_variation, plane, pulls
from nnrw.plots.style import save
from nnrw.plots.variations import distributions, q_acc_curves
from nnrw.validation.checks import Check
from nnrw.validation.folds import axes
from nnrw.validation.modes import MODES, PLOTTED
from nnrw.validation.results import Validation

MAX_ROWS = 8
MIN_OFF_AXIS = 4


class Picture(NamedTuple):
    name: str
    """Safe as a file name."""
    path: str
    """The histogram that it shows, or "" for all."""
    caption: str
    figure: Figure


def save_figures(validation: Validation, folder: Path, plotted: int) -> list[tuple[str, str, Path]]:
    """Write each figure as PNG and PDF, and return its histogram, caption and PNG."""
    folder.mkdir()
    return [
        (picture.path, picture.caption, save(picture.figure, folder / picture.name)[0])
        for picture in figures(validation, plotted)
    ]


def figures(validation: Validation, plotted: int = PLOTTED) -> Iterator[Picture]:
    """Draw the overviews, then the paper's figures for the `plotted` worst histograms."""
    verdict, summary = validation.verdict, validation.summary
    caption = "The error at each variation, from a model that never saw it."
    figure = errors_by_variation(_sharpest(validation), verdict.populated, validation.tolerance)
    yield Picture("errors", "", caption, figure)
    independent = {
        MODES[mode].title: check
        for mode, check in validation.checks.items()
        if summary["checks"][mode]["calibration"]
    }
    if independent:
        caption = "Pulls against truths with events of their own. A right band holds 68%."
        yield Picture("pulls", "", caption, pulls(independent, verdict.populated))
    caption = "The variations: q_acc is the varied coupling over the nominal one."
    yield Picture("q_acc", "", caption, q_acc_curves(validation.model.couplings))

    histograms = summary["histograms"]
    worst_first = sorted(
        (path for path in histograms if histograms[path]["worst_error"] is not None),
        key=lambda path: (-histograms[path]["bins"]["missed"], -histograms[path]["worst_error"]),
    )
    for path in worst_first[:plotted]:
        words = re.sub(r"[^A-Za-z0-9]+", "_", path).strip("_")[-60:]
        for kind, caption, figure in _of_histogram(validation, path):
            yield Picture(
                f"{list(histograms).index(path) + 1}_{words}_{kind}", path, caption, figure
            )


def _sharpest(validation: Validation) -> Check:
    """Leave closure out where there is more: its differences are mostly the runs' own noise."""
    others = [check for mode, check in validation.deciding.items() if mode != "closure"]
    return Check.joined(others) if others else validation.verdict.check


def _of_histogram(validation: Validation, path: str) -> Iterator[tuple[str, str, Figure]]:
    verdict, ratios, model = validation.verdict, validation.ratios, validation.model
    figure = distributions(ratios.only(model.couplings.variations), path)
    yield "distribution", "The histogram under some variations.", figure

    # Bins from end to end, and always the worst.
    where = model.bins.slices[path]
    usable = np.flatnonzero(verdict.populated[where])
    worst = int(np.nan_to_num(verdict.errors[:, where][verdict.inner]).max(axis=0).argmax())
    spaced = usable[np.linspace(0, len(usable) - 1, MAX_ROWS).round().astype(int)]
    spaced[np.abs(spaced - worst).argmin()] = worst
    bins = np.unique(spaced).tolist()

    on_axes = {name for axis in axes(ratios.couplings) for name in axis.names}
    along = {
        MODES[mode].title: check
        for mode, check in validation.deciding.items()
        if on_axes.intersection(check.names)
    }
    if along:
        caption = "Hidden variations of one parameter. The bars are the stated error."
        yield "held_out", caption, predicted_over_true(along, path, bins)
    points, check = ratios.couplings.variations, _sharpest(validation)
    off_axes = {n for n in set(check.names) - on_axes if points[n].alphas_mz and points[n].scale}
    if len(off_axes) >= MIN_OFF_AXIS:
        caption = "Hidden variations of both parameters, in the worst bin and the last."
        yield "plane", caption, plane(check, path, sorted({worst, bins[-1]}))
    if on_axes:
        ensembles = {"all training points": [model], "random omission": validation.thinned}
        ensembles = {label: models for label, models in ensembles.items() if models}
        controls = points.keys() - model.couplings.variations.keys()
        try:
            figure = bands_through_points(ensembles, ratios, path, bins, controls)
        except NnrwError as error:  # the shower's formula is unknown
            logging.getLogger("nnrw").warning("no plot of %s along a parameter: %s", path, error)
        else:
            yield "bands", "The band along each parameter, and the run's own ratios.", figure
