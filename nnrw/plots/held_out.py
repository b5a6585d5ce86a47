"""All of a check at a glance: its errors, the (alphaS, s) plane of figure 7, and its pulls."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from nnrw.base.arrays import Array, Mask
from nnrw.plots import labels, style
from nnrw.validation.checks import Check
from nnrw.validation.verdict import Calibration

MAX_LABELLED = 64
SMALLEST = 1e-6
PULL_RANGE = 5


@style.talk_style()
def errors_by_variation(check: Check, populated: Mask, tolerance: float) -> Figure:
    """The median and the worst error over the `populated` bins, weakest coupling first."""
    couplings, errors = check.couplings, np.abs(check.deviation[:, populated])
    curves = np.array([couplings.variations[name].q_acc for name in check.names])
    order = np.argsort(np.log(curves) @ couplings.emission_density)
    band = np.abs(check.band / np.where(check.truth, check.truth, np.nan))[:, populated]

    def percents(values: Array, quantile: float) -> Array:
        rows = (row[np.isfinite(row)] for row in values[order])
        found = [np.quantile(row, quantile) if len(row) else np.nan for row in rows]
        return 100 * np.maximum(found, SMALLEST)

    figure, ((panel,),) = style.panels(size=(10.5, 4.8))
    x, worst, median = np.arange(len(order)), percents(errors, 1), percents(errors, 0.5)
    extreme = check.extreme[order]
    panel.vlines(x, median, worst, color="0.8", linewidth=1)
    panel.plot(x[~extreme], worst[~extreme], "^", color=style.RED, label="worst bin")
    if extreme.any():
        hollow = {"color": style.RED, "markerfacecolor": "white"}
        panel.plot(x[extreme], worst[extreme], "^", label="worst bin, extrapolated", **hollow)
    panel.plot(x, median, "o", color=style.BLUE, label="median bin")
    panel.plot(x, percents(band, 0.5), "_", color="black", markersize=9, label="median band")
    panel.axhline(100 * tolerance, color=style.GREY, linestyle=":", label="tolerance")
    panel.set(yscale="log", ylabel="Held-out error [%]", xlim=(-1, len(x)))
    panel.yaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    if len(x) <= MAX_LABELLED:
        names = [check.names[point] for point in order]
        texts = [labels.point_label(name, couplings.variations[name]) for name in names]
        panel.set_xticks(x, texts, rotation=90, fontsize=11 if len(x) <= 40 else 8)
    panel.set_xlabel(r"Hidden variation ($\alpha_\mathrm{S}(m_Z)$, $s$), weakest coupling first")
    figure.legend(loc="outside upper center", ncols=5, columnspacing=1, handletextpad=0.3)
    return figure


@style.talk_style()
def plane(check: Check, path: str, bins: Sequence[int], limit: float | None = None) -> Figure:
    """Figure 7: the true <w> over the (alphaS, s) plane, and the error at each hidden point.

    The colours span ± `limit`, by default the largest error.
    """
    couplings, observable = check.couplings, check.bins.of(path).observables[0]
    variations = [couplings.variations[name] for name in check.names]
    points = [n for n, point in enumerate(variations) if point.alphas_mz and point.scale]
    a, s = np.array([(variations[n].alphas_mz, variations[n].scale) for n in points]).T
    columns = check.bins.slices[path].start + np.array(bins)
    truths, errors = (x[points][:, columns].T for x in (check.truth, 100 * check.deviation))
    span = 100 * limit if limit else np.nanmax(np.abs(errors), initial=SMALLEST)
    figure, grid = style.panels(len(bins), 2, size=(5.3, 3.5), sharex=True, sharey=True)
    for index, truth, error, (left, right) in zip(bins, truths, errors, grid, strict=True):
        look = {"s": 150, "marker": "s", "edgecolors": "0.5", "linewidths": 0.5}
        known = left.scatter(a, s, c=truth, cmap="viridis", **look)
        wrong = right.scatter(a, s, c=error, cmap="RdBu_r", vmin=-span, vmax=span, **look)
        figure.colorbar(known, label=f"True {labels.WEIGHT}")
        beyond = "both" if np.any(np.abs(error) > span) else "neither"
        figure.colorbar(wrong, label=f"{labels.OVER_TRUE} − 1 [%]", extend=beyond)
        for panel in left, right:
            panel.plot(couplings.alphas_mz, couplings.scale, "k+", markersize=9)
            panel.set_title(f"{labels.x_label(observable)}: {labels.bin_label(observable, index)}")
            panel.margins(0.07, 0.1)
        left.set_yscale("log", base=2)
        left.yaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        left.set_ylabel(labels.PARAMETERS["scale"])
    for panel in grid[-1]:
        panel.set_xlabel(labels.PARAMETERS["alphas_mz"])
        panel.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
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
            inside = f"{100 * found.inside:.0f} ± {100 * found.inside_error:.0f}% within 1σ"
            text = f"{inside}\nrms {found.rms:.2f}"
            panel.text(0.04, 0.95, text, transform=panel.transAxes, va="top", fontsize=12)
        panel.plot(x, np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi), "k", label="Gaussian")
        panel.set(title=labels.short(label), xlabel="(Predicted − true) / error", xlim=x[[0, -1]])
        panel.legend(loc="upper right", handlelength=1.2)
        panel.margins(y=0.3)
    row[0].set(ylabel="Density", ylim=(0, None))
    return figure
