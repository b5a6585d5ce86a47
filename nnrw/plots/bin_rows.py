"""A row per bin and a column per parameter: the shower paper's figures 4, 6, 8 and 10."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.strings import Strings, as_strings
from nnrw.histograms.observables import Observable
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.parameters import find_parameter
from nnrw.model.model import Model
from nnrw.plots import labels, style
from nnrw.plots.parameter_axis import show_parameter
from nnrw.ratios.ratios import Ratios
from nnrw.validation.checks import Check
from nnrw.validation.design import Axis, axes, moved, varied

SCAN_POINTS = 61
MIN_COLUMN_WIDTH = 3.2
"""In inches: room for its own y ticks and four of x."""
DODGE = 0.012
"""Between the points of two series, as a share of the axis."""


def scans(couplings: Couplings) -> list[Axis]:
    """Return each varied parameter's axis, or if it has none, every variation that moves it."""
    on_axes = {axis.parameter.name: axis for axis in axes(couplings)}
    moves = {name: moved(couplings, name) for name in couplings.variations}
    return [
        on_axes.get(one.name) or Axis.of(couplings, one, [n for n in moves if one.name in moves[n]])
        for one in varied(couplings)
    ]


def _chosen(columns: list[Axis], couplings: Couplings, parameters: Strings) -> list[Axis]:
    found = {axis.parameter.name: axis for axis in columns}
    wanted = [find_parameter(couplings.parameters, name) for name in as_strings(parameters)]
    for one in wanted:
        if one.name not in found:
            raise NnrwError(f"no variation lies along {one.label}, so there is nothing to plot")
    if not columns:
        raise NnrwError("no variation lies along a parameter, so there is nothing to plot")
    return [found[one.name] for one in wanted] or columns


def _grid(
    observable: Observable, bins: Sequence[int], columns: int, y_label: str, **options: Any
) -> tuple[Figure, Any]:
    size = max(10.5 / max(columns, 1.4), MIN_COLUMN_WIDTH), 1.05 + 1.5 / len(bins)
    figure, grid = style.panels(len(bins), columns, size, sharex="col", **options)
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


def _finish(figure: Figure, grid: Any, columns: list[Axis]) -> None:
    for axis, panel in zip(columns, grid[-1], strict=True):
        show_parameter(panel.xaxis, axis.parameter)
    entries = {
        label: handle
        for panel in figure.axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=4)


@style.talk_style()
def predicted_over_true(
    checks: Mapping[str, Check],
    path: str,
    bins: Sequence[int],
    limit: float | None = None,
    *,
    parameters: Strings = (),
) -> Figure:
    """Figures 4, 6 and 8: held-out variations along `parameters`, by default all that are varied.

    Each check has a colour. Points more than `limit` from 1 become arrows at the frame.
    """
    first = next(iter(checks.values()))
    couplings, observable = first.couplings, first.bins.of(path).observables[0]
    columns = _chosen(scans(couplings), couplings, parameters)
    # The noise of separate runs would flatten the weights' errors beside them.
    alike = len({axis.parameter.name in couplings.plain for axis in columns}) == 1
    figure, grid = _grid(observable, bins, len(columns), labels.OVER_TRUE, sharey=alike and "row")
    for number, (label, check) in enumerate(checks.items()):
        colour, errors = style.COLOURS[number % len(style.COLOURS)], check.expected_error
        for (parameter, names, values), column in zip(columns, grid.T, strict=True):
            points = [n for n, name in enumerate(check.names) if name in names]
            x = parameter.transform([values[names.index(check.names[n])] for n in points])
            dodge = DODGE * (number - (len(checks) - 1) / 2)
            x = parameter.untransform(x + dodge * np.ptp(parameter.transform(parameter.trained)))
            for index, panel in zip(bins, column, strict=True):
                where = points, check.bins.slices[path].start + index
                y = 1 + check.deviation[where]
                marks = {"color": colour, "linewidth": 1.2, "label": labels.short(label)}
                panel.errorbar(x, y, errors[where], fmt="osD^v"[number % 5], **marks)
                if limit:
                    panel.set_ylim(1 - limit, 1 + limit)
                    for side, arrow in (1, "↑"), (-1, "↓"):
                        for beyond in x[side * (y - 1) > limit]:
                            at = {"ha": "center", "va": "top" if side > 0 else "bottom"}
                            panel.text(beyond, 1 + side * limit, arrow, color=colour, size=17, **at)
    _finish(figure, grid, columns)
    return figure


@style.talk_style()
def bands_through_points(
    ensembles: Mapping[str, Sequence[Model]],
    ratios: Ratios,
    path: str,
    bins: Sequence[int],
    controls: Strings = (),
    *,
    parameters: Strings = (),
) -> Figure:
    """Figure 10: a band along each axis for each set of models, whose replicas are pooled."""
    columns = _chosen(axes(ratios.couplings), ratios.couplings, parameters)
    histogram, y_label = ratios.histograms[path], f"Ratio to nominal, {labels.WEIGHT}"
    figure, grid = _grid(histogram.observable, bins, len(columns), y_label)
    errors, position = ratios.errors(path), {name: n for n, name in enumerate(ratios.sources)}
    for axis, column in zip(columns, grid.T, strict=True):
        parameter, ends = axis.parameter, [*axis.values, axis.parameter.nominal]
        scan = np.union1d(parameter.spaced((min(ends), max(ends)), SCAN_POINTS), parameter.nominal)
        colours = style.BLUE, style.GREEN, style.ORANGE, style.PURPLE
        for order, (colour, label) in enumerate(zip(colours, ensembles, strict=False)):
            mean, spread = _pooled(ensembles[label], path, parameter.name, scan)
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
    _finish(figure, grid, columns)
    return figure


def _pooled(models: Sequence[Model], path: str, parameter: str, scan: Array) -> tuple[Array, Array]:
    query: dict[str, Any] = {"extrapolate": True, "cutoff_variation": True}
    point = {**models[0].couplings.nominal, parameter: scan}  # or another scale would follow
    ratios = np.array([m.predict(parameters=point, **query)[path].ratios for m in models])
    return ratios[:, :, 0].mean(axis=0), ratios[:, :, 1:].std(axis=(0, 2), ddof=1)
