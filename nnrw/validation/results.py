"""The outcome of a validation, and the report folder that it writes."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from nnrw.files.figure_file import figure_files, is_figure
from nnrw.files.output import Kind, PathLike, filling, starts_with
from nnrw.model import Model
from nnrw.ratios import Ratios
from nnrw.validation.checks import Check
from nnrw.validation.modes import PLOTTED
from nnrw.validation.summary import headline, summarise
from nnrw.validation.training import Training
from nnrw.validation.verdict import Verdict

FULL_MODEL_MODES = "leave-one-out", "controls", "closure"
"""The others train on much less than the user's model does, so they judge only if alone."""

_OVERVIEWS = "plots/errors", "plots/pulls", "plots/q_acc"
_HISTOGRAM_PLOT = re.compile(r"\d+_\w*_(distribution|held_out|plane|bands)\.(png|pdf)")
_PAGE_START = rb"\s*<!doctype html>.*default-src 'none'; img-src data:.*<title>Validation of "


def _report_files(folder: Path) -> list[str]:
    plots = (plot.name for plot in folder.glob("plots/*"))
    of_histograms = [f"plots/{name}" for name in plots if _HISTOGRAM_PLOT.fullmatch(name)]
    return ["index.html", "summary.json", *figure_files(_OVERVIEWS), *of_histograms]


def _is_of_report(file: Path) -> bool:
    if file.name == "summary.json":
        return {"nnrw", "checks", "histograms"} <= set(json.loads(file.read_bytes()))
    return starts_with(file, _PAGE_START) if file.name == "index.html" else is_figure(file)


REPORT_OUTPUT = Kind("part of a validation report", _is_of_report, _report_files)


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """`print` it for the verdict, or `save` the report."""

    checks: dict[str, Check]
    """By mode."""
    model: Model
    """Trained on everything but the controls and the closure runs."""
    thinned: list[Model]
    """One for each random omission."""
    ratios: Ratios
    """Every variation, be it trained on or not."""
    training: Training
    tolerance: float
    notes: list[str]

    @property
    def deciding(self) -> dict[str, Check]:
        """The checks that the verdict rests on."""
        checks = self.checks
        return {mode: checks[mode] for mode in FULL_MODEL_MODES if mode in checks} or checks

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(Check.joined(self.deciding.values()), self.model.couplings, self.tolerance)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        return summarise(self)

    def save(self, folder: PathLike, plotted: int = PLOTTED, *, force: bool = False) -> None:
        """Write `summary.json`, `index.html`, and `plots/` for up to `plotted` histograms."""
        from nnrw.plots.validation import save_figures  # matplotlib is slow to import
        from nnrw.validation.page import render_page

        with filling(folder, REPORT_OUTPUT, force) as draft:
            text = json.dumps(self.summary, allow_nan=False, ensure_ascii=False, indent=1)
            (draft / "summary.json").write_text(text + "\n", encoding="utf-8")
            pictures = save_figures(self, draft / "plots", plotted)
            (draft / "index.html").write_text(render_page(self, pictures), encoding="utf-8")

    def __repr__(self) -> str:
        return "\n".join(headline(self.summary))
