"""A validation's report: `summary.json`, `index.html` and the plots."""

import json

from nnrw.base.output import PathLike, filling
from nnrw.reports.validation_figures import save_figures
from nnrw.reports.validation_folder import REPORT_OUTPUT
from nnrw.reports.validation_page import render_page
from nnrw.validation.results import Validation


def save_validation(validation: Validation, folder: PathLike, plotted: int, force: bool) -> None:
    with filling(folder, REPORT_OUTPUT, force) as draft:
        text = json.dumps(validation.summary, allow_nan=False, ensure_ascii=False, indent=1)
        (draft / "summary.json").write_text(text + "\n", encoding="utf-8")
        pictures = save_figures(validation, draft / "plots", plotted)
        (draft / "index.html").write_text(render_page(validation, pictures), encoding="utf-8")
