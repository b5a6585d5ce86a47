"""A parameter along one side of a panel."""

from matplotlib import ticker
from matplotlib.axis import Axis

from nnrw.inputs.parameters import Parameter
from nnrw.plots.labels import parameter_label
from nnrw.plots.style import plain_log_ticks


def show_parameter(axis: Axis, parameter: Parameter) -> None:
    """Label an x or y axis, and scale it by the parameter's transform. Call it after drawing."""
    assert axis.axes
    axis.set_label_text(parameter_label(parameter))
    low, high = parameter.trained
    if parameter.logarithmic and high >= 4 * low:  # a narrower range holds too few round ticks
        axis.axes.set(**{f"{'x' if axis is axis.axes.xaxis else 'y'}scale": "log"})
        plain_log_ticks(axis)
    else:
        axis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 4, 5, 10]))
