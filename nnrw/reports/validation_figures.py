"""The figures of a validation report."""

import logging
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from nnrw.base.errors import NnrwError
from nnrw.plots.bin_rows import bands_through_points, predicted_over_true, scans
from nnrw.plots.held_out import errors_by_variation, plane, pulls
from nnrw.plots.style import save
from nnrw.plots.variations import distinct_curves, distributions, q_acc_curves
from nnrw.validation.checks import Check
from nnrw.validation.design import Axis, axes, moved, varied
from nnrw.validation.modes import MODES, PLOTTED
from nnrw.validation.results import Validation

MAX_ROWS, MAX_COLUMNS = 8, 4
"""Of bins and of parameters in one figure, which stays legible at the width of the page."""
MIN_OFF_AXIS = 4
"""Fewer points than this, one to a quadrant, don't make a plane."""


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
        caption = "Pulls against independent truths. The coverage should be 68%."
        yield Picture("pulls", "", caption, pulls(independent, verdict.populated))
    if distinct_curves(validation.model.couplings).variations:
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

    couplings, checks = ratios.couplings, validation.deciding
    tested = [axis for axis in scans(couplings) if set(axis.names) & set(verdict.check.names)]
    for suffix, columns in _pages(tested):
        shown = {name for axis in columns for name in axis.names}
        along = {MODES[m].title: check for m, check in checks.items() if shown & set(check.names)}
        caption = "Held-out variations along each parameter. The bars are the stated error."
        if any(len(moved(couplings, name)) > 1 for name in shown):
            caption += " Where no variation moves a parameter alone, all that move it are shown."
        figure = predicted_over_true(along, path, bins, parameters=_names(columns))
        yield f"held_out{suffix}", caption, figure
    if pair := _fullest_plane(check := _sharpest(validation)):
        caption = "Held-out variations over two parameters, in the worst bin and the last."
        yield "plane", caption, plane(check, path, sorted({worst, bins[-1]}), parameters=pair)
    ensembles = {"all training points": [model], "random omission": validation.thinned}
    ensembles = {label: models for label, models in ensembles.items() if models}
    controls = couplings.variations.keys() - model.couplings.variations.keys()
    for suffix, columns in _pages(axes(couplings)):
        try:
            figure = bands_through_points(
                ensembles, ratios, path, bins, controls, parameters=_names(columns)
            )
        except NnrwError as error:  # the shower's formula is unknown
            logging.getLogger("nnrw").warning("no plot of %s along a parameter: %s", path, error)
        else:
            yield f"bands{suffix}", "The band along each parameter, and the runs' ratios.", figure


def _pages(columns: list[Axis]) -> Iterator[tuple[str, list[Axis]]]:
    """Share the columns evenly among figures, and yield each one's suffix with them."""
    pages = math.ceil(len(columns) / MAX_COLUMNS)
    for page in range(pages):
        first, stop = (len(columns) * n // pages for n in (page, page + 1))
        yield f"_{page + 1}" if page else "", columns[first:stop]


def _names(columns: list[Axis]) -> list[str]:
    return [axis.parameter.name for axis in columns]


def _fullest_plane(check: Check) -> tuple[str, ...]:
    """Return the two parameters that the check moves together in most ways, if in enough."""
    ways = {
        pair
        for name in check.names
        for pair in combinations(moved(check.couplings, name).items(), 2)
    }
    counts = Counter((first, second) for (first, _), (second, _) in ways)
    pairs = combinations((one.name for one in varied(check.couplings)), 2)
    return max((p for p in pairs if counts[p] >= MIN_OFF_AXIS), key=counts.__getitem__, default=())
