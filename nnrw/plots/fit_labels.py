"""What every figure of a fit says about its result."""

from matplotlib.figure import Figure

from nnrw.fitting.result import Fit
from nnrw.inputs.parameters import Parameter
from nnrw.plots.labels import parameter_label
from nnrw.plots.style import GREY


def headline(fit: Fit, parameter: Parameter | None = None) -> str:
    """State a parameter's estimate, by default the first free one's, and the chi2."""
    parameter = parameter or fit.box.free_parameters[0]
    estimate = str(fit.parameters[parameter.name]).replace("+-", r"$\pm$")
    doubt = "\nsee the warnings in fit.json" if fit.warnings else ""
    quality = rf"$\chi^2$/ndf = {fit.chi2:.1f}/{fit.ndf}"
    return f"{parameter_label(parameter)} = {estimate},  {quality}{doubt}"


def state_conditions(figure: Figure, fit: Fit) -> None:
    figure.supxlabel(str(fit.conditions), fontsize="x-small", color=GREY)
