"""The demonstration's plot: predicted bands, and separate runs at the same points."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from nnrw.model.bands import Bands
from nnrw.plots.ratio_plot import BinAxis, RatioPlot
from nnrw.plots.style import COLOURS, panels, talk_style
from nnrw.runs.run import Run


@talk_style()
def plot_bands(predictions: Mapping[str, Bands], reruns: Mapping[str, Run]) -> Figure:
    """Draw each toy histogram's share of the events per bin, and its ratio to the nominal."""
    bins = next(iter(predictions.values())).bins
    figure, grid = panels(2, len(bins.observables), size=(5.6, 2.9), sharex="col")
    for observable, (top, bottom) in zip(bins.observables, grid.T, strict=True):
        path, widths, labels = observable.path, observable.binning.volumes, observable.annotations
        nominal = bins.of(path).nominal * widths
        plot = RatioPlot.on([top, bottom], BinAxis.of(observable), reference=nominal)
        plot.line(nominal, color="black", label="nominal run")
        for colour, (label, bands) in zip(COLOURS, predictions.items(), strict=False):
            value, rerun = bands[path].value * widths, reruns[label].tallies[path]
            plot.band(value, bands[path].total_error * widths, color=colour)
            plot.line(value, color=colour, label=f"nnrw, {label}")
            plot.points(rerun.value[0] * widths, rerun.error[0] * widths, color=colour)
        top.set(title=labels["Title"], ylabel="Share of events", ylim=(0, None))
        bottom.set(xlabel=labels["XLabel"], ylabel="Ratio to nominal")
    grid[0, 0].errorbar([], [], [], fmt="o", markersize=3.5, color="grey", label="separate runs")
    grid[0, 0].legend(loc="upper left")
    return figure
