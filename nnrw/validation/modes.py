"""The ways to test a model, and the defaults."""

from typing import NamedTuple

TOLERANCE = 0.01
OMIT = 7
"""Of each kind of variation, as in the paper's figure 10."""
MAX_LEFT_OUT = 400
"""Variations. Each model's time grows with their cube, and all together take ten minutes here."""
PLOTTED = 3
"""Histograms that get the paper's figures."""


class Mode(NamedTuple):
    title: str
    needs: str


MODES = {
    "leave-one-out": Mode(
        "Leave-one-out",
        f"3 to {MAX_LEFT_OUT} variations, and two runs for a plain parameter that runs vary",
    ),
    "controls": Mode("Controls", "a variation named with --control"),
    "omission": Mode("Random omission", "3 or more variations, not all of them extreme"),
    "closure": Mode("Closure", "a separate run to predict"),
    "split": Mode("Split jobs", "a first run folder of on-the-fly variations, with 2 or more jobs"),
}
