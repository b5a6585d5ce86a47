"""A row per bin and a column per parameter: the shower paper's figures 4, 6, 8 and 10."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from nnrw.base.arrays import Array
from nnrw.base.strings import Strings, as_strings
from nnrw.histograms.observables import Observable
from nnrw.model.model import Model
from nnrw.plots import labels, style
from nnrw.ratios.ratios import Ratios
from nnrw.validation.checks import Check
from nnrw.validation.folds import Axis, axes

SCAN_POINTS = 61
DODGE = 0.012
"""Between the points of two series, as a share of the axis."""


def _grid(
    observable: Observable, bins: Sequence[int], columns: list[Axis], y_label: str, **options: Any
) -> tuple[Figure, Any]:
    size = 10.5 / max(len(columns), 1.4), 1.05 + 1.5 / len(bins)
    figure, grid = style.panels(len(bins), len(columns), size, sharex="col", **options)
    for axis, panel in zip(columns, grid[-1], strict=True):
        panel.set_xlabel(labels.PARAMETERS[axis.parameter])
        if axis.parameter == "scale":
            panel.set_xscale("log", base=2)
            if axis.values[-1] <= 8 * axis.values[0]:
                panel.xaxis.set_major_locator(ticker.LogLocator(2, subs=(1, 1.5)))
            panel.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        else:
            panel.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 4, 5, 10]))
    for index, row in zip(bins, grid, strict=True):
        text = labels.bin_label(observable, index).replace(" to ", " to\n")
        where = {"xycoords": "axes fraction", "va": "center", "fontsize": 12}
        row[-1].annotate(text, (1.02, 0.5), **where)
        for panel in row:
            panel.axhline(1, color=style.GREY, linewidth=0.8)
            panel.yaxis.set_major_locator(ticker.MaxNLocator(3, steps=[1, 2, 5, 10]))
    grid[0, -1].set_title(f"Bins of {labels.x_label(observable)}", loc="right")
    figure.supylabel(y_label)
    return figure, grid


def _legend(figure: Figure) -> None:
    entries = {
        label: handle
        for panel in figure.axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=4)


@style.talk_style()
def predicted_over_true(
    checks: Mapping[str, Check], path: str, bins: Sequence[int], limit: float | None = None
) -> Figure:
    """Figures 4, 6 and 8: hidden variations of one parameter, with each check in its own colour.

    The bars are the model's band. Points more than `limit` from 1 become arrows at the frame.
    """
    first = next(iter(checks.values()))
    columns, observable = axes(first.couplings), first.bins.of(path).observables[0]
    figure, grid = _grid(observable, bins, columns, labels.OVER_TRUE, sharey="row")
    for number, (label, check) in enumerate(checks.items()):
        colour = style.COLOURS[number % len(style.COLOURS)]
        spread = np.where(check.independent[:, None], check.stated_error, check.band)
        errors = np.hypot(spread, check.truth_error) / np.where(check.truth, check.truth, np.nan)
        for axis, column in zip(columns, grid.T, strict=True):
            points = [n for n, name in enumerate(check.names) if name in axis.names]
            x = np.array([axis.values[axis.names.index(check.names[n])] for n in points])
            x *= (axis.values[-1] / axis.values[0]) ** (DODGE * (number - (len(checks) - 1) / 2))
            for index, panel in zip(bins, column, strict=True):
                where = points, check.bins.slices[path].start + index
                y = 1 + check.deviation[where]
                marks = {"color": colour, "linewidth": 1.2, "label": labels.short(label)}
                panel.errorbar(x, y, np.abs(errors[where]), fmt="osD^v"[number % 5], **marks)
                if limit:
                    panel.set_ylim(1 - limit, 1 + limit)
                    for side, arrow in (1, "↑"), (-1, "↓"):
                        for beyond in x[side * (y - 1) > limit]:
                            at = {"ha": "center", "va": "top" if side > 0 else "bottom"}
                            panel.text(beyond, 1 + side * limit, arrow, color=colour, size=17, **at)
    _legend(figure)
    return figure


@style.talk_style()
def bands_through_points(
    ensembles: Mapping[str, Sequence[Model]],
    ratios: Ratios,
    path: str,
    bins: Sequence[int],
    controls: Strings = (),
) -> Figure:
    """Figure 10: a band along each parameter for each set of models, whose replicas are pooled."""
    columns, histogram = axes(ratios.couplings), ratios.histograms[path]
    figure, grid = _grid(histogram.observable, bins, columns, f"Ratio to nominal, {labels.WEIGHT}")
    errors, position = ratios.errors(path), {name: n for n, name in enumerate(ratios.sources)}
    for axis, column in zip(columns, grid.T, strict=True):
        ends = [*axis.values, axis.nominal]
        scan = np.union1d(np.geomspace(min(ends), max(ends), SCAN_POINTS), axis.nominal)
        colours = style.BLUE, style.GREEN, style.ORANGE, style.PURPLE
        for order, (colour, label) in enumerate(zip(colours, ensembles, strict=False)):
            mean, spread = _pooled(ensembles[label], path, axis.parameter, scan)
            for index, panel in zip(bins, column, strict=True):
                low, high = mean[:, index] - spread[:, index], mean[:, index] + spread[:, index]
                look = {"color": colour, "label": labels.short(label)}
                if order:  # as outlines, because the bands often coincide
                    panel.plot(scan, low, "--", scan, high, "--", linewidth=1.1, **look)
                else:
                    panel.fill_between(scan, low, high, alpha=style.BAND_ALPHA, lw=0, **look)
                    panel.plot(scan, mean[:, index], linewidth=1.2, color=colour)
        for is_control, colour in (False, "black"), (True, style.RED):
            names = [name for name in axis.names if (name in as_strings(controls)) == is_control]
            x = [axis.values[axis.names.index(name)] for name in names]
            for index, panel in zip(bins if names else (), column, strict=False):
                where = index, [position[name] for name in names]
                marks = {"color": colour, "linewidth": 1, "markersize": 3.5}
                text = "control points" if is_control else "training points"
                panel.errorbar(
                    x, histogram.ratio[where], errors[where], fmt="o", label=text, **marks
                )
    _legend(figure)
    return figure


def _pooled(models: Sequence[Model], path: str, parameter: str, scan: Array) -> tuple[Array, Array]:
    ratios = np.array(
        [
            model.predict(parameters={parameter: scan}, extrapolate=True, cutoff_variation=True)[
                path
            ].ratios
            for model in models
        ]
    )
    return ratios[:, :, 0].mean(axis=0), ratios[:, :, 1:].std(axis=(0, 2), ddof=1)
