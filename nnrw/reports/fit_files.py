"""A fit's folder: `fit.json` and the plots."""

import json

from nnrw.base.output import PathLike, filling
from nnrw.fitting.result import Fit
from nnrw.plots.fit import save_fit_plots
from nnrw.reports.fit_folder import FIT_OUTPUT, SUMMARY


def save_fit(fit: Fit, folder: PathLike, force: bool) -> None:
    with filling(folder, FIT_OUTPUT, force) as draft:
        save_fit_plots(fit, draft)
        plots = sorted(path.name for path in draft.iterdir())
        text = json.dumps({**fit.to_mapping(), "plots": plots}, indent=2)
        (draft / SUMMARY).write_text(text + "\n", encoding="utf-8")
