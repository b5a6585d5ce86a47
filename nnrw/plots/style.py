"""The look that all plots share, and how they are saved. No pyplot, and no global state."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib import cycler, ticker  # type: ignore[attr-defined]
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from nnrw.base.errors import NnrwError
from nnrw.base.figure_file import FIGURE_OUTPUT, FORMATS, METADATA
from nnrw.base.output import PathLike, check_output, replacing

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, RED, GREEN, ORANGE, PURPLE, SKY = COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9",
)  # fmt: skip
GREY = "#666666"
BAND_ALPHA = 0.3

STYLE: dict[str, Any] = {
    "font.size": 13,
    "axes.titlesize": 13,
    "axes.labelsize": 14,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "legend.fontsize": 12,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "savefig.dpi": 150,
    "pdf.fonttype": 42,
}


@contextmanager
def talk_style() -> Iterator[None]:
    """Apply the style, whatever the user's matplotlibrc says. Also a decorator: `@talk_style()`."""
    with matplotlib.style.context(["default", STYLE]):
        yield


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.0, 4.4), **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and its 2D array of axes, each `size` inches. Call it in `talk_style`."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def literal(text: str) -> str:
    """Return a user's text such that matplotlib prints it and does not read it as a formula."""
    return text.replace("$", r"\$")


def plain_log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis 100, 300, 1000, which stays legible over a decade or two."""
    low, high = sorted(axis.get_view_interval())
    if high < 1000 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 3) if high > 10 * low else (1, 2, 5)))
        axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        axis.set_minor_formatter(ticker.NullFormatter())


@talk_style()
def save(
    figure: Figure, stem: PathLike, formats: tuple[str, ...] = FORMATS, *, force: bool = False
) -> list[Path]:
    """Write `stem.png` and `stem.pdf`. The same figure always gives the same bytes."""
    if not Path(stem).name:
        raise NnrwError("the figure's name is empty")
    paths = [Path(f"{stem}.{ending}") for ending in formats]
    for path in paths:
        check_output(path, kind=FIGURE_OUTPUT, force=force)
    for path in paths:
        with replacing(path) as draft, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
            figure.savefig(draft, metadata=METADATA.get(path.suffix))
        figure.set_layout_engine("none")  # laying out takes as long as drawing, so do it once
    return paths
