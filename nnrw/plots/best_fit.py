"""A fit's best prediction over the data."""

import numpy as np
from matplotlib.figure import Figure

from nnrw.fitting.comparison import Comparison
from nnrw.fitting.result import Fit
from nnrw.histograms.observables import CONTINUOUS
from nnrw.plots.fit_labels import headline, state_conditions
from nnrw.plots.style import BAND_ALPHA, BLUE, GREY, literal, panels, talk_style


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
    top.set(title=headline(fit), ylabel="value")
    top.legend()
    state_conditions(figure, fit)
    return figure
