"""What a run's variations are, and what they do: the shower paper's figures 2, 3, 5 and 9."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from nnrw.base.arrays import Array
from nnrw.inputs.couplings import Couplings
from nnrw.plots import labels, style
from nnrw.plots.ratio_plot import BinAxis, RatioPlot
from nnrw.ratios.ratios import Ratios
from nnrw.validation.design import axes

MAX_LISTED = 12
SHOWN_PER_AXIS = 4
SAME_LINE = 1e-5
"""In q_acc: far less than a plot can show."""
STATS_COLOUR = "0.88"
BESIDE: dict[str, Any] = {
    "loc": "center left",
    "bbox_to_anchor": (1, 0.5),
    "fontsize": 11,
    "labelspacing": 0.2,
    "handlelength": 1.3,
}
"""A legend to the right of its panel."""
COLOUR_MAPS = ("Greens", "Purples"), ("Blues", "Oranges"), ("Greys", "RdPu")
"""For each axis, below and above the nominal. With more axes they repeat."""

Line = tuple[str, str, Any]
"""A variation's name, label and colour."""


def _kinds(couplings: Couplings, most: int) -> list[tuple[str, list[Line]]]:
    """Group the variations under titles: up to `most` along each axis, and the rest unlabelled."""
    kinds, along = [], axes(couplings)
    for (parameter, names, values), maps in zip(along, cycle(COLOUR_MAPS)):
        shifts = parameter.transform(values) - parameter.transform(parameter.nominal)
        depths = 0.35 + 0.55 * np.abs(shifts) / np.abs(shifts).max()
        chosen = np.unique(np.linspace(0, len(names) - 1, most).round().astype(int))
        lines = [
            (names[n], f"{values[n]:.4g}", colormaps[maps[int(shifts[n] > 0)]](depths[n]))
            for n in chosen
        ]
        kinds.append((labels.parameter_label(parameter), lines))
    on_axes = {name for axis in along for name in axis.names}
    if rest := [name for name in couplings.variations if name not in on_axes]:
        shades = colormaps["viridis"](np.linspace(0, 0.9, len(rest)))
        lines = [(name, "", shade) for name, shade in zip(rest, shades, strict=True)]
        kinds.append(("Other variations", lines))
    return kinds


def distinct_curves(couplings: Couplings) -> Couplings:
    """Keep the variations that change the coupling, and drop a run's repeats of their curves."""
    curves: list[Array] = [np.ones(len(couplings.mu2))]
    kept = {}
    for name, variation in sorted(couplings.variations.items(), key=lambda v: bool(v[1].plain)):
        if np.abs(curves - variation.q_acc).max(axis=1).min() > SAME_LINE:
            curves.append(variation.q_acc)
            kept[name] = variation
    return replace(couplings, variations=kept)


@style.talk_style()
def q_acc_curves(couplings: Couplings) -> Figure:
    """Figure 2: each variation's q_acc, which is the network's input, and its coupling."""
    couplings = distinct_curves(couplings)
    kinds = _kinds(couplings, MAX_LISTED) or [("", [])]
    figure, grid = style.panels(len(kinds), 2, size=(5.6, 3.3), sharex=True)
    for (title, lines), (left, right) in zip(kinds, grid, strict=True):
        for name, label, colour in lines:
            q_acc, width = couplings.variations[name].q_acc, 1.8 if label else 1
            left.plot(couplings.mu2, q_acc, color=colour, linewidth=width)
            coupling = q_acc * couplings.coupling
            right.plot(couplings.mu2, coupling, color=colour, linewidth=width, label=label)
        left.axhline(1, color="black", linewidth=1.2)
        right.plot(couplings.mu2, couplings.coupling, color="black", linewidth=1.2, label="nominal")
        left.set(ylabel=r"$q_\mathrm{acc}$", title=title, xscale="log", xlim=couplings.mu2[[0, -1]])
        right.set(ylabel=r"$\alpha_\mathrm{S}$ in the shower", title=title)
        right.legend(loc="upper right", ncols=2, fontsize=11, columnspacing=1, handlelength=1.3)
    for panel in grid[-1]:
        panel.set_xlabel(r"$\mu^2$ [GeV$^2$]")
    return figure


@style.talk_style()
def distributions(
    ratios: Ratios, path: str, data: tuple[str, Array, Array] | None = None
) -> Figure:
    """Figures 3, 5 and 9: a histogram under some variations. `data` is (label, values, errors)."""
    bins, kinds = ratios.histograms[path], _kinds(ratios.couplings, SHOWN_PER_AXIS)
    observable, column = bins.observable, {name: n for n, name in enumerate(ratios.sources)}
    heights = [2.6] + [1] * len(kinds)
    size = 8.2, (3.9 + 1.35 * len(kinds)) / len(heights)
    figure, grid = style.panels(len(heights), 1, size, sharex=True, height_ratios=heights)
    top, *lower = grid[:, 0]
    plot = RatioPlot.on(grid[:, 0], BinAxis.of(observable), reference=bins.nominal)
    plot.line(bins.nominal, color="black", zorder=3)
    for number, (title, lines) in enumerate(kinds, start=1):
        panel, shown = plot.panels[number], bins.ratio[:, [column[name] for name, _, _ in lines]]
        # Lines join the histogram only while their colours tell them apart.
        in_top = lines[0][1] and len(axes(ratios.couplings)) <= len(COLOUR_MAPS)
        for (_, label, colour), ratio in zip(lines, shown.T, strict=True):
            look = {"color": colour, "linewidth": 1.5 if label else 0.7}
            plot.only(number).line(ratio * bins.nominal, label=label, **look)
            if in_top:
                plot.only(0).line(ratio * bins.nominal, **look)
        plot.only(number).band(bins.nominal, bins.stats, color=STATS_COLOUR, alpha=1, zorder=0)
        _frame_ratios(panel, shown[bins.run_errors[:, 0] < 0.1].ravel())
        panel.set_ylabel("Ratio")
        panel.set_title(title, loc="left", fontsize=11, pad=3)
        if lines[0][1]:
            panel.legend(**BESIDE)
    if data:
        name, values, errors = data
        plot.only(0).points(values, errors, color="black", label=labels.short(name))
    plot.choose_y_scale(bins.nominal, *(data[1:2] if data else ()))
    top.set(title=labels.short(path), ylabel=labels.y_label(observable))
    lower[-1].set_xlabel("Bin" if plot.x.numbered else labels.x_label(observable))
    nominal = Line2D([], [], color="black", linewidth=1.3, label="nominal")
    stats = Patch(color=STATS_COLOUR, label="its MC error")
    top.legend(handles=[*top.get_legend_handles_labels()[0], nominal, stats], **BESIDE)
    return figure


def _frame_ratios(panel: Any, ratios: Array) -> None:
    """Fit the frame to the well-filled bins."""
    known = np.append(ratios[np.isfinite(ratios)], [0.99, 1.01])
    margin = 0.12 * np.ptp(known)
    panel.set_ylim(known.min() - margin, known.max() + margin)
