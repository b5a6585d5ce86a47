"""All of a check at a glance: its errors, a plane of two parameters, and its pulls."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from nnrw.base.arrays import Array, Mask
from nnrw.base.errors import NnrwError
from nnrw.inputs.parameters import find_parameter
from nnrw.plots import labels, style
from nnrw.plots.parameter_axis import show_parameter
from nnrw.validation.checks import Check
from nnrw.validation.design import coupling_strength, moved, nearest_first, varied
from nnrw.validation.verdict import Calibration

MAX_LABELLED = 64
SMALLEST = 1e-6
PULL_RANGE = 5


@style.talk_style()
def errors_by_variation(check: Check, populated: Mask, tolerance: float) -> Figure:
    """The median and the worst error over the `populated` bins.

    Variations go by their plain parameters, the nominal's first, and then by rising coupling.
    """
    couplings, errors = check.couplings, np.abs(check.deviation[:, populated])
    strength = dict(zip(couplings.variations, coupling_strength(couplings), strict=True))
    keys = [(sorted(couplings.variations[n].plain.items()), strength[n]) for n in check.names]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    expected = check.expected_error[:, populated]

    def percents(values: Array, quantile: float) -> Array:
        rows = (row[np.isfinite(row)] for row in values[order])
        found = [np.quantile(row, quantile) if len(row) else np.nan for row in rows]
        return 100 * np.maximum(found, SMALLEST)

    figure, ((panel,),) = style.panels(size=(10.5, 5.6))
    x, worst, median = np.arange(len(order)), percents(errors, 1), percents(errors, 0.5)
    extreme = check.extreme[order]
    panel.vlines(x, median, worst, color="0.8", linewidth=1)
    panel.plot(x[~extreme], worst[~extreme], "^", color=style.RED, label="worst bin")
    if extreme.any():
        hollow = {"color": style.RED, "markerfacecolor": "white"}
        panel.plot(x[extreme], worst[extreme], "^", label="worst bin, extrapolated", **hollow)
    panel.plot(x, median, "o", color=style.BLUE, label="median bin")
    panel.plot(x, percents(expected, 0.5), "_", color="black", markersize=9, label="median 1σ")
    panel.axhline(100 * tolerance, color=style.GREY, linestyle=":", label="tolerance")
    panel.set(yscale="log", ylabel="Held-out error [%]", xlim=(-1, len(x)))
    panel.yaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    ticks = {position: check.names[point] for position, point in enumerate(order)}
    if len(ticks) > MAX_LABELLED:  # then only the runs that move plain parameters alone
        variations = couplings.variations
        ticks = {
            at: n for at, n in ticks.items() if moved(couplings, n) == variations[n].plain != {}
        }
    if 0 < len(ticks) <= MAX_LABELLED:
        texts = [labels.point_label(couplings, name) for name in ticks.values()]
        panel.set_xticks(list(ticks), texts, rotation=90, fontsize=11 if len(ticks) <= 40 else 8)
    by_plain = "by plain parameters, then " if couplings.plain else ""
    panel.set_xlabel(f"Held-out variation, {by_plain}weakest coupling first")
    figure.legend(loc="outside upper center", ncols=5, columnspacing=1, handletextpad=0.3)
    return figure


@style.talk_style()
def plane(
    check: Check,
    path: str,
    bins: Sequence[int],
    limit: float | None = None,
    *,
    parameters: Sequence[str] = (),
) -> Figure:
    """Figure 7: the true <w> and the held-out error over two `parameters`.

    They default to the first two that are varied. Of variations that coincide there, the nearest
    to the nominal is shown. The colours span ± `limit`, by default the largest error.
    """
    couplings, observable = check.couplings, check.bins.of(path).observables[0]
    pair = [find_parameter(couplings.parameters, n) for n in parameters] or varied(couplings)[:2]
    keys = {one.name: one for one in pair if one.is_varied}
    if len(pair) != 2 or len(keys) != 2:
        names = ", ".join(one.name for one in varied(couplings)) or "none"
        raise NnrwError(f"a plane takes two varied parameters, and these are varied: {names}")
    placed = [name for name in check.names if keys.keys() <= couplings.points[name].keys()]
    shown: dict[tuple[float, ...], int] = {}
    for name in nearest_first(couplings, placed, along=keys):
        shown.setdefault(tuple(couplings.points[name][k] for k in keys), check.names.index(name))
    points, (x, y) = list(shown.values()), np.reshape(list(shown), (-1, 2)).T
    columns = check.bins.slices[path].start + np.array(bins)
    truths, errors = (z[points][:, columns].T for z in (check.truth, 100 * check.deviation))
    span = 100 * limit if limit else np.nanmax(np.abs(errors), initial=SMALLEST)
    figure, grid = style.panels(len(bins), 2, size=(5.3, 3.5), sharex=True, sharey=True)
    for index, truth, error, (left, right) in zip(bins, truths, errors, grid, strict=True):
        look = {"s": 150, "marker": "s", "edgecolors": "0.5", "linewidths": 0.5}
        known = left.scatter(x, y, c=truth, cmap="viridis", **look)
        wrong = right.scatter(x, y, c=error, cmap="RdBu_r", vmin=-span, vmax=span, **look)
        figure.colorbar(known, label=f"True {labels.WEIGHT}")
        beyond = "both" if np.any(np.abs(error) > span) else "neither"
        figure.colorbar(wrong, label=f"{labels.OVER_TRUE} − 1 [%]", extend=beyond)
        for panel in left, right:
            panel.plot(*(one.nominal for one in pair), "k+", markersize=9)
            panel.set_title(f"{labels.x_label(observable)}: {labels.bin_label(observable, index)}")
            panel.margins(0.07, 0.1)
        show_parameter(left.yaxis, pair[1])
    for panel in grid[-1]:
        show_parameter(panel.xaxis, pair[0])
    return figure


@style.talk_style()
def pulls(checks: Mapping[str, Check], populated: Mask) -> Figure:
    """Each check's pulls against independent truths, beside a unit Gaussian."""
    figure, (row,) = style.panels(1, len(checks), size=(5.6, 4.2), sharey=True)
    edges = np.linspace(-PULL_RANGE, PULL_RANGE, 26)
    x = np.linspace(-PULL_RANGE, PULL_RANGE, 201)
    for (label, check), panel in zip(checks.items(), row, strict=True):
        if found := Calibration.of(check, populated):
            values = check.pulls[:, populated]
            values = np.clip(values[np.isfinite(values)], -PULL_RANGE, PULL_RANGE)
            heights, _ = np.histogram(values, edges, density=True)
            panel.stairs(heights, edges, fill=True, color=style.SKY, label=f"{found.pulls} pulls")
            inside = f"{100 * found.inside:.0f} ± {100 * found.inside_error:.0f}% coverage"
            text = f"{inside}\nrms {found.rms:.2f}"
            panel.text(0.04, 0.95, text, transform=panel.transAxes, va="top", fontsize=12)
        panel.plot(x, np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi), "k", label="Gaussian")
        panel.set(
            title=labels.short(label), xlabel="Pull, (predicted − true) / error", xlim=x[[0, -1]]
        )
        panel.legend(loc="upper right", handlelength=1.2)
        panel.margins(y=0.3)
    row[0].set(ylabel="Density", ylim=(0, None))
    return figure
