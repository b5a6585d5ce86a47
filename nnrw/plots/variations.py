"""What a run's variations are, and what they do: the shower paper's figures 2, 3, 5 and 9."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from nnrw.base.arrays import Array
from nnrw.inputs.couplings import Couplings
from nnrw.plots import labels, style
from nnrw.ratios.ratios import Ratios
from nnrw.validation.folds import axes

MAX_LISTED = 12
SHOWN_PER_AXIS = 4
COLOUR_MAPS = {"scale": ("Blues", "Oranges"), "alphas_mz": ("Greens", "Purples")}

Line = tuple[str, str, Any]
"""A variation's name, label and colour."""


def _kinds(couplings: Couplings, most: int) -> dict[str, list[Line]]:
    """Group the variations: up to `most` along each axis, and all the rest without labels."""
    kinds: dict[str, list[Line]] = {}
    for axis in axes(couplings):
        logs = np.log(np.array(axis.values) / axis.nominal)
        chosen = np.unique(np.linspace(0, len(logs) - 1, most).round().astype(int))
        kinds[labels.PARAMETERS[axis.parameter]] = [
            (
                axis.names[index],
                f"${labels.SYMBOLS[axis.parameter]}$ = {axis.values[index]:g}",
                colormaps[COLOUR_MAPS[axis.parameter][int(logs[index] > 0)]](
                    0.35 + 0.55 * abs(logs[index]) / np.abs(logs).max()
                ),
            )
            for index in chosen
        ]
    on_axes = {name for axis in axes(couplings) for name in axis.names}
    rest = [name for name in couplings.variations if name not in on_axes]
    if rest:
        shades = colormaps["viridis"](np.linspace(0, 0.9, len(rest)))
        kinds["Other variations"] = [(n, "", shade) for n, shade in zip(rest, shades, strict=True)]
    return kinds


@style.talk_style()
def q_acc_curves(couplings: Couplings) -> Figure:
    """Figure 2: each variation's q_acc, which is the network's input, and its coupling."""
    kinds = _kinds(couplings, MAX_LISTED)
    figure, grid = style.panels(len(kinds), 2, size=(5.6, 3.3), sharex=True)
    for (title, lines), (left, right) in zip(kinds.items(), grid, strict=True):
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
    binning = observable.binning
    # Anything but a plain 1D histogram is laid out by bin number.
    plain = binning.kinds == "d" and not binning.masked
    edges = np.array(binning.edges[0]) if plain else np.arange(binning.size + 1) + 0.5
    log_x = plain and edges[0] > 0 and edges[-1] > 100 * edges[0]
    heights = [2.6] + [1] * len(kinds)
    size = 8.2, (3.9 + 1.35 * len(kinds)) / len(heights)
    figure, grid = style.panels(len(heights), 1, size, sharex=True, height_ratios=heights)
    top, *lower = grid[:, 0]
    step: dict[str, Any] = {"edges": edges, "baseline": None, "linewidth": 1.5}
    top.stairs(bins.nominal, color="black", label="nominal", zorder=3, **step)
    noise = np.nan_to_num(bins.run_errors[:, 0], posinf=0)
    for (title, lines), panel in zip(kinds.items(), lower, strict=True):
        shown = bins.ratio[:, [column[name] for name, _, _ in lines]]
        for (_, label, colour), ratio in zip(lines, shown.T, strict=True):
            panel.stairs(ratio, color=colour, **{**step, "linewidth": 1.5 if label else 0.7})
            if label:
                top.stairs(ratio * bins.nominal, color=colour, label=label, **step)
        _frame_ratios(panel, shown[noise < 0.1].ravel())
        band = {"edges": edges, "baseline": 1 - noise, "fill": True, "color": "0.88", "zorder": 0}
        error = panel.stairs(1 + noise, **band)
        panel.axhline(1, color="black", linewidth=1)
        panel.set_ylabel("Ratio")
        panel.set_title(title, loc="left", fontsize=11, pad=3)
    if data:
        centres = np.sqrt(edges[1:] * edges[:-1]) if log_x else (edges[1:] + edges[:-1]) / 2
        name, values, errors = data
        points = {"fmt": "o", "color": "black", "linewidth": 1, "markersize": 3.5, "zorder": 4}
        top.errorbar(centres, values, errors, label=labels.short(name), **points)
    filled = bins.nominal[np.isfinite(bins.nominal) & (bins.nominal != 0)]
    if len(filled) and filled.min() > 0 and filled.max() > 30 * filled.min():
        top.set_yscale("log")
    top.set(title=labels.short(path), ylabel=labels.y_label(observable))
    top.set_xscale("log" if log_x else "linear")
    lower[-1].set(xlabel=labels.x_label(observable) if plain else "Bin", xlim=edges[[0, -1]])
    handles, texts = top.get_legend_handles_labels()
    figure.legend([*handles, error], [*texts, "nominal's\nMC error"], loc="outside right upper")
    return figure


def _frame_ratios(panel: Any, ratios: Array) -> None:
    """Fit the frame to the well-filled bins."""
    known = np.append(ratios[np.isfinite(ratios)], [0.99, 1.01])
    margin = 0.12 * np.ptp(known)
    panel.set_ylim(known.min() - margin, known.max() + margin)
