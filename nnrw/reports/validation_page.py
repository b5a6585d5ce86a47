"""`index.html`: one file, without scripts, in which every name and title is escaped text."""

import base64
import math
from collections.abc import Sequence
from importlib import resources
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jinja2

from nnrw.histograms.observables import Binning
from nnrw.validation import verdict
from nnrw.validation.design import varied
from nnrw.validation.modes import MODES
from nnrw.validation.results import Validation
from nnrw.validation.sentences import headline, percent

GRADE_TEXT = {
    "trusted": "trusted",
    "missed": "missed a truth",
    "low_statistics": "too few events",
    "empty": "empty or NaN",
}
MODE_TEXT = {
    "leave-one-out": "Cross-validation: each variation is predicted by a model of all the others. "
    "A run that moves a plain parameter is left out whole.",
    "controls": "The named variations are kept out of all training, and predicted.",
    "omission": "Cross-validation with many variations left out at once. The extreme ones stay.",
    "closure": "Separate runs that no model was trained on are predicted.",
    "split": "A model with half of the first run's jobs predicts the other half's ratios.",
}
DECADES = 5
"""Of the small error plots, down from 100%."""
MAX_STRETCHES = 12
"""Of each grade that the page lists for one histogram."""


class Stretch(NamedTuple):
    """Neighbouring bins of one grade."""

    grade: str
    first: int
    length: int

    def span(self, binning: Binning) -> str:
        last = self.first + self.length - 1
        if binning.kinds == "d":
            low, high = binning.bounds()
            return f"{low[self.first]:.5g} to {high[last]:.5g}"
        return " … ".join(f"({binning.label(n)})" for n in sorted({self.first, last}))


def render_page(validation: Validation, pictures: Sequence[tuple[str, str, Path]]) -> str:
    """Fill the template. Each picture is its histogram's path or "", its caption, and a PNG."""
    summary, bins = validation.summary, validation.model.bins
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(percent=percent, steps=_steps)
    template = (
        resources.files(__package__).joinpath("validation_page.html").read_text(encoding="utf-8")
    )
    histograms = [
        {
            **summary["histograms"][observable.path],
            "path": observable.path,
            "binning": observable.binning,
            "stretches": _stretches(summary["histograms"][observable.path]["grades"]),
        }
        for observable in bins.observables
    ]
    histograms.sort(key=lambda histogram: _urgency(histogram["bins"]))
    return environment.from_string(template).render(
        summary=summary,
        setup=validation.model.couplings.setup,
        headline=list(headline(summary)),
        parameters=varied(validation.ratios.couplings),
        histograms=histograms,
        pictures=[
            (path, caption, png.stem, base64.b64encode(png.read_bytes()).decode())
            for path, caption, png in pictures
        ],
        modes=MODES,
        mode_text=MODE_TEXT,
        grade_text=GRADE_TEXT,
        rules=verdict,
        decades=DECADES,
        max_stretches=MAX_STRETCHES,
    )


def _urgency(counts: dict[str, int]) -> tuple[bool, int, float]:
    """Misses first, then the lack of events. Analyses book many histograms that stay empty."""
    filled = sum(counts.values()) - counts["empty"]
    return not filled, -counts["missed"], -counts["low_statistics"] / max(filled, 1)


def _stretches(grades: Sequence[str]) -> list[Stretch]:
    stretches, first = [], 0
    for grade, alike in groupby(grades):
        stretches.append(Stretch(grade, first, len(list(alike))))
        first += stretches[-1].length
    return stretches


def _steps(errors: Sequence[float | None]) -> str:
    """Return an SVG path with a unit of x per bin, and 100 of y per decade below 100%."""
    moves, pen_down = [], False
    for index, error in enumerate(errors):
        if error is not None:
            y = round(-100 * math.log10(min(max(error, 10**-DECADES), 1)))
            moves.append(f"V{y}h1" if pen_down else f"M{index} {y}h1")
        pen_down = error is not None
    return "".join(moves)
