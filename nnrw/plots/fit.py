"""A fit's figures, and among them the profiles and contours of its chi2."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from nnrw.base.progress import progress_bar
from nnrw.fitting.profiles import surface
from nnrw.fitting.result import Fit
from nnrw.inputs.parameters import Parameter
from nnrw.plots.best_fit import best_fit
from nnrw.plots.fit_labels import headline, state_conditions
from nnrw.plots.labels import parameter_label
from nnrw.plots.style import BLUE, GREY, RED, panels, plain_log_ticks, save, talk_style

HIGHEST_RISE = 10
CONTOUR_LEVELS = 2.30, 6.18  # 68.3% and 95.4% in two parameters


def save_fit_plots(fit: Fit, folder: Path) -> None:
    """Write each free parameter's profile and its contour with the first, and each best fit."""
    names: set[str] = set()

    def path(kind: str, text: str = "") -> Path:
        name = kind + re.sub(r"[^\w-]", "_", text)[:200]
        names.add(name := name + f"_{len(names)}" * (name in names))
        return folder / name

    save(profile(fit), path("profile"))
    for number, parameter in enumerate(fit.box.free_parameters[1:], start=1):
        save(profile(fit, number), path("profile_", parameter.name))
        save(contour(fit, number), path("contour", f"_{parameter.name}" * (number > 1)))
    comparisons = fit.function.problem.comparisons
    with progress_bar(len(comparisons), "plotting", "histogram") as bar:
        for comparison in comparisons:
            save(best_fit(fit, comparison), path("best_fit", comparison.path))
            bar.update()


def _mark_training(axes: Any, fit: Fit, parameter: Parameter) -> None:
    (left, right), label = axes.get_xlim(), "outside the trained range"
    low, high = parameter.trained
    for start, end in (left, low), (high, right):
        if start < end:
            axes.axvspan(start, end, color=GREY, alpha=0.15, linewidth=0, label=label)
            label = ""
    axes.set(xlim=(left, right), xlabel=parameter_label(parameter), title=headline(fit, parameter))
    axes.xaxis.set_major_locator(MaxNLocator(5))


@talk_style()
def profile(fit: Fit, number: int = 0) -> Figure:
    """The chi2 against one of the free parameters, at its least over the others."""
    parameter = fit.box.free_parameters[number]
    ties = np.abs(list(fit.correlations[parameter.name].values()))
    ties[number] = -1
    values, _, rise = surface(fit, number, int(ties.argmax()) if len(ties) > 1 else None)
    shown = values[rise <= max(HIGHEST_RISE + 2, float(rise.min()))]
    line = np.linspace(shown.min(), shown.max(), 161)
    rows = [
        np.interp(line, *row, left=np.inf, right=np.inf) for row in zip(values, rise, strict=True)
    ]
    figure, ((axes,),) = panels()
    axes.plot(line, np.min(rows, axis=0), color=BLUE, label="profile")
    estimate = fit.parameters[parameter.name]
    axes.errorbar(estimate.value, 1, xerr=estimate.error, fmt="o", color=RED, label="result")
    axes.axhline(1, color=GREY, linewidth=0.8, linestyle=":")
    axes.set(ylabel=r"$\Delta\chi^2$", ylim=(0, HIGHEST_RISE))
    _mark_training(axes, fit, parameter)
    axes.legend(loc="upper center")
    state_conditions(figure, fit)
    return figure


@talk_style()
def contour(fit: Fit, number: int = 1) -> Figure:
    """The regions that hold the first free parameter and another 68% and 95% of the time."""
    first, second = (fit.box.free_parameters[k] for k in (0, number))
    x, y, rise = surface(fit, 0, number)
    figure, ((axes,),) = panels()
    shades = ["#5BA4CE", "#C4DEED"]
    axes.contourf(x, y, rise, [-np.inf, *CONTOUR_LEVELS], colors=shades)
    best = (fit.parameters[one.name].value for one in (first, second))
    axes.plot(*best, "o", color=RED, label="best fit", clip_on=False)
    axes.set(ylabel=parameter_label(second))
    if second.logarithmic and y.max() > 4 * y.min():
        axes.set_yscale("log")
        plain_log_ticks(axes.yaxis)
    _mark_training(axes, fit, first)
    regions = [
        Line2D([], [], color=c, linewidth=8, label=f"{p}%")
        for c, p in zip(shades, (68, 95), strict=True)
    ]
    axes.legend(handles=axes.get_legend_handles_labels()[0] + regions, loc="upper left")
    state_conditions(figure, fit)
    return figure
