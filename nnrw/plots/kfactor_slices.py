"""Figures 3 and 4 of the k-factor paper: the model and its baselines, slice by slice."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nnrw.base.arrays import Array, Mask
from nnrw.kfactor.baselines import LinearFit, fit_baselines
from nnrw.kfactor.model import KFactorModel
from nnrw.kfactor.points import as_points
from nnrw.kfactor.scaling import scale_like_inputs
from nnrw.kfactor.table import MAX_POINTS
from nnrw.plots import style

MAX_SLICES = 12
LINES = [(style.RED, "--"), (style.ORANGE, "-."), (style.GREEN, ":")]


@style.talk_style()
def slices(model: KFactorModel, points: Array | None = None) -> Figure:
    """The fit to the table or, given `points`, the prediction at them.

    The input with the most distinct values runs along x, and the others make the slices.
    """
    table = model.table
    shown = table.points if points is None else as_points(points, model.inputs)
    along = int(np.argmax([len(np.unique(column)) for column in table.points.T]))
    kept, count = _groups(model, shown, along)
    columns = min(len(kept), 3 if len(kept) in (5, 6, 9) else 4)
    rows = -(-len(kept) // columns)
    size = (8.5, 5.0) if len(kept) == 1 else (4.4, 3.3)
    figure, grid = style.panels(rows, columns, size, sharex=True)
    positive = [
        name for name, column in zip(model.inputs, shown.T, strict=True) if column.min() > 0
    ]
    log = model.input_scaling.log or scale_like_inputs(table)
    log = [name for name in log if name in positive]
    fits = fit_baselines(table, log)

    for axes, (title, members) in zip(grid.flat, kept.items(), strict=False):
        own = shown[members][np.argsort(shown[members, along])]
        if len(own) > MAX_POINTS:  # far more than there are pixels
            own = own[np.linspace(0, len(own) - 1, MAX_POINTS).round().astype(int)]
        if points is None:
            data = table.points[members, along], table.k[members], table.dk[members]
            axes.errorbar(*data, fmt="o", color="black", linewidth=1, markersize=3, label="table")
        else:
            _shade_beyond_table(axes, model, own, along)
        _draw(axes, model, fits, own, along)
        axes.set_title(style.literal(title))
        axes.tick_params(labelbottom=True)
    for axes in grid.flat[len(kept) :]:
        axes.remove()
    if model.inputs[along] in log:
        grid[0, 0].set_xscale("log")
        style.plain_log_ticks(grid[0, 0].xaxis)
    omitted = f" (first {len(kept)} of {count} slices)" if len(kept) < count else ""
    figure.supxlabel(style.literal(model.inputs[along]) + omitted)
    figure.supylabel("k-factor")
    legend = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    columns = 3 if columns < 3 else len(legend)
    figure.legend(list(legend.values()), list(legend), loc="outside upper center", ncols=columns)
    return figure


def _groups(model: KFactorModel, points: Array, along: int) -> tuple[dict[str, Mask], int]:
    """Return the points of the first slices by title, and the number of all slices."""
    others = np.delete(points, along, axis=1)
    names = [name for axis, name in enumerate(model.inputs) if axis != along]
    distinct = np.unique(others, axis=0)
    if not names or len(distinct) > max(len(points) / 2, MAX_SLICES):  # scattered: no slices
        return {"": np.ones(len(points), bool)}, 1
    return {
        ", ".join(f"{name} = {value:g}" for name, value in zip(names, values, strict=True)): np.all(
            others == values, axis=1
        )
        for values in distinct[:MAX_SLICES]
    }, len(distinct)


def _draw(
    axes: Axes, model: KFactorModel, fits: dict[str, LinearFit], points: Array, along: int
) -> None:
    x = points[:, along]
    k, dk = model.predict(points)
    label = "network, 68% band"
    if len(x) == 1 or np.ptp(np.delete(points, along, axis=1), axis=0).any():  # not a curve
        axes.errorbar(x, k, dk, fmt="s", color=style.BLUE, linewidth=1, markersize=3, label=label)
        return
    axes.plot(x, k, color=style.BLUE, label=label, zorder=1.9)
    axes.fill_between(x, k - dk, k + dk, color=style.BLUE, alpha=style.BAND_ALPHA, linewidth=0)
    low, high = axes.get_ylim()  # the baselines may run far out of the frame
    axes.set_ylim(low - 0.15 * (high - low), high + 0.15 * (high - low))
    for (name, fit), (colour, line) in zip(fits.items(), LINES, strict=False):
        k, dk = fit.predict(points)
        axes.plot(x, k, line, color=colour, linewidth=1.5, label=style.literal(name), zorder=1.8)
        if name == "spline":
            axes.fill_between(x, k - dk, k + dk, color=colour, alpha=0.12, linewidth=0, zorder=0.9)


def _shade_beyond_table(axes: Axes, model: KFactorModel, points: Array, along: int) -> None:
    x = points[:, along]
    low, high = model.input_scaling.parameters[along].trained
    probe = points.copy()
    probe[:, along] = low
    spans = [(x[0], x[-1])] if model.outside(probe).all() else [(x[0], low), (high, x[-1])]
    for start, stop in spans:
        if start < stop:
            axes.axvspan(start, stop, color="0.93", zorder=0, label="beyond the table")
