"""Telling the files of an earlier fit from all others."""

import json
from pathlib import Path

from nnrw.base.figure_file import figure_files, is_figure
from nnrw.base.output import Kind

SUMMARY = "fit.json"


def _recognises(file: Path) -> bool:
    if file.name != SUMMARY:
        return is_figure(file)
    return {"alphas_mz", "chi2", "plots"} <= json.loads(file.read_bytes()).keys()


def _files(folder: Path) -> list[str]:
    try:
        listed = json.loads((folder / SUMMARY).read_bytes())["plots"]
        earlier = [path.name for path in folder.iterdir() if path.name in listed]
    except (OSError, ValueError, KeyError, TypeError):
        earlier = []
    return [SUMMARY, *figure_files(["profile"]), *earlier]


FIT_OUTPUT = Kind("part of a fit", _recognises, _files)
