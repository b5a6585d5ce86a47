"""Telling the files of an earlier validation from all others."""

import json
import re
from pathlib import Path

from nnrw.base.figure_file import figure_files, is_figure
from nnrw.base.output import Kind, starts_with

_OVERVIEWS = "plots/errors", "plots/pulls", "plots/q_acc"
_HISTOGRAM_PLOT = re.compile(r"\d+_\w*_(distribution|plane|(held_out|bands)(_\d+)?)\.(png|pdf)")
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
