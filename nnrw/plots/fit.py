"""A fit's chi2 profile or contour, and its best prediction over the data."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from nnrw.base.arrays import Array
from nnrw.base.progress import progress_bar
from nnrw.fitting.comparison import Comparison
from nnrw.fitting.result import Fit, decimals
from nnrw.histograms.observables import CONTINUOUS
from nnrw.plots.style import (
    BAND_ALPHA,
    BLUE,
    GREY,
    RED,
    literal,
    panels,
    plain_log_ticks,
    save,
    talk_style,
)

ALPHAS = r"$\alpha_S(m_Z)$"
WINDOW = 3.5
"""In errors to either side of the best value."""
CONTOUR_LEVELS = 2.30, 6.18  # 68.3% and 95.4% in two parameters


def save_fit_plots(fit: Fit, folder: Path) -> None:
    """Write `profile`, `contour` if the scale was free, and `best_fit_*` for each histogram."""
    save(profile(fit), folder / "profile")
    if fit.correlation is not None:
        save(contour(fit), folder / "contour")
    comparisons, names = fit.function.problem.comparisons, set()
    with progress_bar(len(comparisons), "plotting", "histogram") as bar:
        for number, comparison in enumerate(comparisons):
            name = "best_fit" + re.sub(r"[^\w-]", "_", comparison.path)[:200]
            name += f"_{number}" * (name in names)
            names.add(name)
            save(best_fit(fit, comparison), folder / name)
            bar.update()


def _surface(fit: Fit) -> tuple[Array, Array, Array]:
    """Return alphas, scale and the rise of chi2, with a row for each scale factor."""
    a, s = fit.alphas_mz, fit.scale
    scales, offsets, centres = np.array([s.value]), np.linspace(-WINDOW, WINDOW, 81), a.value
    if fit.correlation is not None and s.trained_range:
        reach = np.exp(np.array([-WINDOW, WINDOW]) * min(s.error / s.value, 1))
        lowest, highest = np.clip(s.value * reach, *s.trained_range)
        scales = np.geomspace(lowest, highest, 81)
        # The valley is narrow, so the grid follows it.
        slope = fit.correlation * a.error / s.error * s.value
        centres = a.value + slope * np.log(scales / s.value)[:, None]
        offsets = offsets * min(1, 0.1 + 2 * np.sqrt(1 - fit.correlation**2))
    limits = fit.function.problem.model.queries.coverage.limits["alphas_mz"]
    alphas, scale = np.broadcast_arrays(
        np.clip(centres + a.error * offsets, *limits), scales[:, None]
    )
    rise = fit.function(alphas.ravel(), scale.ravel()).reshape(alphas.shape) - fit.chi2
    return alphas, scale, rise - rise.min(initial=0)  # a cusp may lie just below the estimate


def _headline(fit: Fit) -> str:
    a, digits = fit.alphas_mz, decimals(fit.alphas_mz.error)
    doubt = "\nsee the warnings in fit.json" if fit.warnings else ""
    return (
        rf"{ALPHAS} = {a.value:.{digits}f} $\pm$ {a.error:.{digits}f},  "
        rf"$\chi^2$/ndf = {fit.chi2:.1f}/{fit.ndf}{doubt}"
    )


def _state_conditions(figure: Figure, fit: Fit) -> None:
    figure.supxlabel(str(fit.conditions), fontsize="x-small", color=GREY)


def _mark_training(axes: Any, fit: Fit) -> None:
    (left, right), label = axes.get_xlim(), "outside the trained range"
    low, high = fit.alphas_mz.trained_range or (left, right)
    for start, end in (left, low), (high, right):
        if start < end:
            axes.axvspan(start, end, color=GREY, alpha=0.15, linewidth=0, label=label)
            label = ""
    axes.set(xlim=(left, right), xlabel=ALPHAS, title=_headline(fit))
    axes.xaxis.set_major_locator(MaxNLocator(5))


@talk_style()
def profile(fit: Fit) -> Figure:
    """The chi2 against alphaS(mZ), at its lowest over the scale factor if that was free."""
    alphas, _, rise = _surface(fit)
    line = np.linspace(alphas.min(), alphas.max(), 161)
    rows = [
        np.interp(line, *row, left=np.inf, right=np.inf) for row in zip(alphas, rise, strict=True)
    ]
    figure, ((axes,),) = panels()
    axes.plot(line, np.min(rows, axis=0), color=BLUE, label="profile")
    axes.errorbar(
        fit.alphas_mz.value, 1, xerr=fit.alphas_mz.error, fmt="o", color=RED, label="result"
    )
    axes.axhline(1, color=GREY, linewidth=0.8, linestyle=":")
    axes.set(ylabel=r"$\Delta\chi^2$", ylim=(0, 10))
    _mark_training(axes, fit)
    axes.legend(loc="upper center")
    _state_conditions(figure, fit)
    return figure


@talk_style()
def contour(fit: Fit) -> Figure:
    """The regions that hold the true alphaS(mZ) and scale factor 68% and 95% of the time."""
    alphas, scale, rise = _surface(fit)
    figure, ((axes,),) = panels()
    shades = ["#5BA4CE", "#C4DEED"]
    axes.contourf(alphas, scale, rise, [-np.inf, *CONTOUR_LEVELS], colors=shades)
    axes.plot(fit.alphas_mz.value, fit.scale.value, "o", color=RED, label="best fit", clip_on=False)
    axes.set(ylabel=r"factor $s$ on $\mu^2$")
    if scale.max() > 4 * scale.min():
        axes.set_yscale("log")
        plain_log_ticks(axes.yaxis)
    _mark_training(axes, fit)
    regions = [
        Line2D([], [], color=c, linewidth=8, label=f"{p}%")
        for c, p in zip(shades, (68, 95), strict=True)
    ]
    axes.legend(handles=axes.get_legend_handles_labels()[0] + regions, loc="upper left")
    _state_conditions(figure, fit)
    return figure


@talk_style()
def best_fit(fit: Fit, comparison: Comparison) -> Figure:
    """One histogram's data and best prediction, and their ratio. Hollow points were not fitted."""
    data, bands, index = comparison.data, fit.function.bands, comparison.index
    value, band = bands.value[index], bands.total_error[index]
    factor = comparison.data_factor(value)
    sources = [*data.errors.values(), *data.shifts.values()]
    measured, error = data.value * factor, np.linalg.norm(sources, axis=0) * abs(factor)
    binning = data.observable.binning
    on_axis = binning.kinds == CONTINUOUS
    low, high = (
        (bound[data.bins] for bound in binning.bounds())
        if on_axis
        else (data.bins - 0.5, data.bins + 0.5)
    )
    logarithmic = (
        on_axis
        and low[0] > 0
        and high[-1] > 50 * low[0]
        and (high - low)[-1] > 10 * (high - low)[0]
    )
    x = np.sqrt(low * high) if logarithmic else (low + high) / 2
    steps = np.column_stack([low, high]).ravel()
    figure, ((top,), (bottom,)) = panels(2, size=(6.4, 3.0), sharex=True, height_ratios=(2, 1))
    for axes, unit in (top, np.ones(len(x))), (bottom, np.where(value == 0, np.nan, value)):
        line, width = (value / unit).repeat(2), np.abs(band / unit).repeat(2)
        axes.fill_between(
            steps, line - width, line + width, color=BLUE, alpha=BAND_ALPHA, linewidth=0
        )
        axes.plot(steps, line, color=BLUE, linewidth=1.2, label="best fit")
        kinds = (
            (comparison.fitted, "black", "black", "data"),
            (~comparison.fitted, GREY, "white", "not fitted"),
        )
        for shown, colour, face, label in kinds:
            if shown.any():
                points = x[shown], (measured / unit)[shown], np.abs(error / unit)[shown]
                axes.errorbar(
                    *points,
                    fmt="o",
                    color=colour,
                    mfc=face,
                    markersize=3.5,
                    elinewidth=1,
                    label=label,
                )
    positive = value[value > 0]
    if np.all(value >= 0) and len(positive) and positive.max() > 30 * positive.min():
        top.set_yscale("log")
        # The error bar of a bin with one entry ends at 0 but for rounding.
        lowest = measured[measured > 0].min(initial=positive.min())
        top.set_ylim(bottom=max(top.get_ylim()[0], lowest / 10))
    if logarithmic:
        top.set_xscale("log")
    reach = np.abs(measured - value) + error
    relative = (reach / np.abs(np.where(value == 0, np.inf, value)))[comparison.fitted]
    span = float(np.clip(2 * np.quantile(relative, 0.8), 1e-3, 1))
    xlabel = literal(comparison.path) + ("" if on_axis else ": bin number")
    bottom.set(
        xlabel=xlabel, ylabel="data / fit", ylim=(1 - span, 1 + span), xlim=(steps[0], steps[-1])
    )
    top.set(title=_headline(fit), ylabel="value")
    top.legend()
    _state_conditions(figure, fit)
    return figure
