import numpy as np
import pytest

from nnrw.histograms.observables import Binning, Observable
from nnrw.plots.ratio_plot import BinAxis, RatioPlot
from nnrw.plots.style import panels


def histogram(*edges, **annotations):
    return Observable("/A/h", Binning("d", (edges,)), annotations)


def plot_of(reference, rows=2):
    return RatioPlot.on(panels(rows)[1][:, 0], BinAxis.of(histogram(0, 1, 2, 4)), reference)


@pytest.mark.parametrize(
    ("observable", "logarithmic"),
    [
        (histogram(1, 10, 100, 1000), True),
        (histogram(1, 100, 200, 300), False),
        (histogram(1, 2, 3, LogX="1"), True),
        (histogram(1, 2, 3, LogX="0"), False),
        (histogram(0, 10, 1000, LogX="1"), False),
    ],
)
def test_x_is_logarithmic_where_the_bins_are(observable, logarithmic):
    assert BinAxis.of(observable).logarithmic == logarithmic


def test_other_binnings_go_by_number():
    x = BinAxis.of(Observable("/A/h", Binning("s", (("a", "b", "c"),))), np.array([0, 2]))
    assert (x.numbered, x.centres.tolist()) == (True, [0, 2])


def test_a_line_breaks_at_a_missing_bin():
    x, y = BinAxis.of(histogram(0, 1, 2, 4), np.array([0, 2])).steps(np.array([5.0, 7.0]))
    np.testing.assert_array_equal([x, y], [[0, 1, np.nan, 2, 4], [5, 5, np.nan, 7, 7]])


def test_the_ratio_panel_divides_every_kind_of_series():
    plot, value = plot_of(np.array([2.0, -4.0, 0.0])), np.array([1.0, 2.0, 3.0])
    plot.line(value)
    plot.band(value, value / 2)
    plot.points(value, value / 2)
    top, ratio = plot.panels
    np.testing.assert_array_equal(top.lines[0].get_ydata()[::2], value)
    np.testing.assert_array_equal(ratio.lines[0].get_ydata()[::2], [0.5, -0.5, np.nan])
    assert set(ratio.collections[0].get_paths()[0].vertices[:, 1]) == {0.25, 0.75, -0.25, -0.75}
    bars = ratio.containers[0].lines[2][0].get_segments()
    np.testing.assert_array_equal(bars[1], [[1.5, -0.75], [1.5, -0.25]])


def test_a_view_draws_in_its_own_panels():
    plot = plot_of(np.full(3, 2.0), rows=3)
    plot.only(2).line(np.ones(3))
    assert [[set(line.get_ydata()) for line in p.lines] for p in plot.panels] == [[], [], [{0.5}]]


@pytest.mark.parametrize(
    ("value", "scale"), [([100, 1, 0], "log"), ([10, 1, 0], "linear"), ([100, 1, -1], "linear")]
)
def test_y_is_logarithmic_for_a_steep_positive_histogram(value, scale):
    plot = plot_of(value := np.array(value, float))
    plot.points(value, np.abs(value) * (1 - 1e-12))
    plot.choose_y_scale(value)
    assert plot.panels[0].get_yscale() == scale
    assert scale == "linear" or plot.panels[0].get_ylim()[0] >= 0.1
