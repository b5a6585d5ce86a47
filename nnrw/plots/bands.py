"""The demonstration's plot: predicted bands, and separate runs at the same couplings."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from nnrw.model.bands import Bands
from nnrw.plots.style import BAND_ALPHA, COLOURS, panels, talk_style
from nnrw.runs.run import Run


@talk_style()
def plot_bands(predictions: Mapping[str, Bands], reruns: Mapping[str, Run]) -> Figure:
    """Draw each toy histogram's share of the events per bin, and its ratio to the nominal."""
    bins = next(iter(predictions.values())).bins
    figure, axes = panels(2, len(bins.observables), size=(5.6, 2.9), sharex="col")
    for observable, (top, bottom) in zip(bins.observables, axes.T, strict=True):
        path, binning, labels = observable.path, observable.binning, observable.annotations
        edges, nominal = np.array(binning.edges[0]), bins.of(path).nominal
        low, high = binning.bounds()
        centres = np.sqrt(low * high) if "LogX" in labels else (low + high) / 2
        for panel, factor in (top, binning.volumes), (bottom, 1 / nominal):
            panel.stairs(nominal * factor, edges, baseline=None, color="black", label="nominal run")
            for colour, (label, bands) in zip(COLOURS, predictions.items(), strict=False):
                value, error = bands[path].value * factor, bands[path].total_error * factor
                band = {"color": colour, "alpha": BAND_ALPHA, "fill": True, "linewidth": 0}
                panel.stairs(value + error, edges, baseline=value - error, **band)
                panel.stairs(value, edges, baseline=None, color=colour, label=f"nnrw, {label}")
                rerun = reruns[label].tallies[path]
                points = rerun.value[0] * factor, rerun.error[0] * factor
                panel.errorbar(centres, *points, fmt="o", color=colour, linewidth=1)
        top.set(title=labels["Title"], ylabel="Share of events", ylim=(0, None))
        bottom.set(xlabel=labels["XLabel"], ylabel="Ratio to nominal")
        bottom.set(xscale="log" if "LogX" in labels else "linear", xlim=edges[[0, -1]])
    axes[0, 0].errorbar([], [], [], fmt="o", color="grey", label="separate runs")
    axes[0, 0].legend(loc="upper left")
    return figure
