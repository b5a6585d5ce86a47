"""The ways to test a model, and the defaults."""

from typing import NamedTuple

TOLERANCE = 0.01
OMIT = 7
MAX_LEFT_OUT = 400
"""Variations. The time grows with their fourth power, and is some ten minutes here."""
PLOTTED = 3
"""Histograms that get the paper's figures."""


class Mode(NamedTuple):
    title: str
    does: str
    needs: str


MODES = {
    "leave-one-out": Mode(
        "One left out",
        "Each variation is predicted by a model that was trained on all the others.",
        f"3 to {MAX_LEFT_OUT} variations",
    ),
    "controls": Mode(
        "Controls",
        "The named variations are kept out of all training, and predicted.",
        "a variation named with --control",
    ),
    "omission": Mode(
        "Random omission",
        "Many variations are hidden at once. The extreme ones always stay.",
        "3 or more variations, not all of them extreme",
    ),
    "closure": Mode(
        "Closure",
        "Separate runs, with events of their own, are predicted.",
        "a separate run to predict",
    ),
    "split": Mode(
        "Split jobs",
        "A model of half of the jobs predicts the other half's ratios to the nominal.",
        "one run folder of on-the-fly variations, with 2 or more jobs",
    ),
}
