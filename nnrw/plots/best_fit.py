"""A fit's best prediction over the data."""

import numpy as np
from matplotlib.figure import Figure

from nnrw.fitting.comparison import Comparison
from nnrw.fitting.result import Fit
from nnrw.plots.fit_labels import headline, state_conditions
from nnrw.plots.ratio_plot import BinAxis, RatioPlot
from nnrw.plots.style import BLUE, GREY, literal, panels, talk_style


@talk_style()
def best_fit(fit: Fit, comparison: Comparison) -> Figure:
    """One histogram's data and best prediction, and their ratio. Hollow points were not fitted."""
    data, bands, fitted = comparison.data, fit.function.bands, comparison.fitted
    value, band = bands.value[comparison.index], bands.total_error[comparison.index]
    factor = comparison.data_factor(value)
    sources = [*data.errors.values(), *data.shifts.values()]
    measured, error = data.value * factor, np.linalg.norm(sources, axis=0) * abs(factor)

    figure, ((top,), (bottom,)) = panels(2, size=(6.4, 3.0), sharex=True, height_ratios=(2, 1))
    plot = RatioPlot.on([top, bottom], BinAxis.of(data.observable, data.bins), reference=value)
    plot.band(value, band, color=BLUE)
    plot.line(value, color=BLUE, label="best fit")
    plot.points(np.where(fitted, measured, np.nan), error, color="black", label="data")
    if not fitted.all():
        hollow = {"color": GREY, "markerfacecolor": "white"}
        plot.points(np.where(fitted, np.nan, measured), error, label="not fitted", **hollow)
    plot.choose_y_scale(value, measured)

    reach = (np.abs(measured - value) + error) / np.where(value == 0, np.inf, np.abs(value))
    span = float(np.clip(2 * np.quantile(reach[fitted], 0.8), 1e-3, 1))
    xlabel = literal(comparison.path) + (": bin number" if plot.x.numbered else "")
    bottom.set(xlabel=xlabel, ylabel="data / fit", ylim=(1 - span, 1 + span))
    top.set(title=headline(fit), ylabel="value")
    top.legend()
    state_conditions(figure, fit)
    return figure
