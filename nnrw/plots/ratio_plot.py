"""A histogram above its ratio panels, with lines, bands and data points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from nnrw.base.arrays import Array, Indices
from nnrw.histograms.observables import CONTINUOUS, Observable
from nnrw.plots.style import BAND_ALPHA

LOG_Y_RANGE = 30
"""Greatest over least value, above which a linear axis would flatten the tail."""


@dataclass(frozen=True, eq=False)
class BinAxis:
    """Where the bins lie along x."""

    low: Array
    high: Array
    logarithmic: bool = False
    numbered: bool = False
    """Whether x is the bin's number, as for anything but one continuous axis."""

    @classmethod
    def of(cls, observable: Observable, bins: Indices | None = None) -> "BinAxis":
        """Lay out some bins, by default all."""
        binning = observable.binning
        bins = np.arange(binning.size) if bins is None else bins
        if binning.kinds != CONTINUOUS:
            return cls(bins - 0.5, bins + 0.5, numbered=True)
        low, high = (bound[bins] for bound in binning.bounds())
        widths = high - low
        geometric = high[-1] > 50 * low[0] and widths[-1] > 10 * widths[0]
        asked = str(observable.annotations.get("LogX")) == "1"
        return cls(low, high, bool(low[0] > 0 and (asked or geometric)))

    @property
    def centres(self) -> Array:
        return np.sqrt(self.low * self.high) if self.logarithmic else (self.low + self.high) / 2

    def steps(self, *heights: Array) -> list[Array]:
        """Return x, then each y, of a step outline that breaks where a bin is missing."""
        gaps = 2 * (np.flatnonzero(self.low[1:] != self.high[:-1]) + 1)
        outlines = np.column_stack([self.low, self.high]).ravel(), *(y.repeat(2) for y in heights)
        return [np.insert(outline.astype(float), gaps, np.nan) for outline in outlines]


@dataclass(frozen=True, eq=False)
class RatioPlot:
    """Series are given in the histogram's units, and drawn in every panel.

    Keywords in `look` go to matplotlib.
    """

    x: BinAxis
    panels: Sequence[Axes]
    divisors: Sequence[Array | float]
    """One for each panel."""

    @classmethod
    def on(cls, panels: Sequence[Axes], x: BinAxis, reference: Array) -> "RatioPlot":
        """Take the first panel for the histogram, and the others for its ratio to `reference`."""
        for panel in panels:
            panel.set(xscale="log" if x.logarithmic else "linear", xlim=(x.low[0], x.high[-1]))
        divisor = np.where(reference == 0, np.nan, reference)
        return cls(x, list(panels), [1.0] + [divisor] * (len(panels) - 1))

    def only(self, *panels: int) -> "RatioPlot":
        """Return a view that draws in these panels alone. The histogram's is 0."""
        return RatioPlot(
            self.x, [self.panels[n] for n in panels], [self.divisors[n] for n in panels]
        )

    def line(self, value: Array, **look: Any) -> None:
        for panel, divisor in self._each():
            panel.plot(*self.x.steps(value / divisor), **{"linewidth": 1.3, **look})

    def band(self, value: Array, error: Array, **look: Any) -> None:
        for panel, divisor in self._each():
            x, low, high = self.x.steps((value - error) / divisor, (value + error) / divisor)
            panel.fill_between(x, low, high, **{"alpha": BAND_ALPHA, "linewidth": 0, **look})

    def points(self, value: Array, error: Array, **look: Any) -> None:
        """Draw markers with error bars, but none where the value is NaN."""
        look = {"fmt": "o", "markersize": 3.5, "elinewidth": 1, "zorder": 4, **look}
        for panel, divisor in self._each():
            panel.errorbar(self.x.centres, value / divisor, np.abs(error / divisor), **look)

    def choose_y_scale(self, value: Array, *others: Array) -> None:
        """Make the histogram's axis logarithmic if `value` calls for it. Call it after drawing.

        The axis then ends at most a decade below these series.
        """
        filled = value[np.isfinite(value) & (value != 0)]
        if len(filled) and 0 < LOG_Y_RANGE * filled.min() < filled.max():
            top, shown = self.panels[0], np.concatenate([filled, *others])
            top.set_yscale("log")
            # The error bar of a bin with one entry ends at 0 but for rounding.
            top.set_ylim(bottom=max(top.get_ylim()[0], float(shown[shown > 0].min()) / 10))

    def _each(self) -> Iterator[tuple[Axes, Array | float]]:
        return zip(self.panels, self.divisors, strict=True)
