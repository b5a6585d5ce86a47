"""Telling nnrw's figures from other pictures, without matplotlib."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from nnrw.base.output import Kind, starts_with

FORMATS = ("png", "pdf")
MARK = "Drawn by nnrw"
METADATA: dict[str, dict[str, str | None]] = {
    ".png": {"Creator": MARK},
    ".svg": {"Creator": MARK},
    ".pdf": {"Creator": MARK, "CreationDate": None},  # undated, so that reruns are identical
}


def figure_files(stems: Iterable[str]) -> list[str]:
    """Return the file names of these figures."""
    return [f"{stem}.{ending}" for stem in stems for ending in FORMATS]


def is_figure(file: Path) -> bool:
    """Whether nnrw drew this figure.

    Version 0.1 left no mark, but always an undated PDF, which matplotlib makes only if asked.
    """
    if file.suffix == ".pdf":
        return _is_undated_by(file, MARK) or _is_undated_by(file, "Matplotlib")
    return starts_with(file, rb".*" + MARK.encode()) or (
        starts_with(file, rb"\x89PNG.*Matplotlib")
        and _is_undated_by(file.with_suffix(".pdf"), "Matplotlib")
    )


def _is_undated_by(pdf: Path, creator: str) -> bool:
    content = pdf.read_bytes()  # a talk that includes a figure may name its creator, but is dated
    return f"/Creator ({creator}".encode() in content and b"/CreationDate" not in content


FIGURE_OUTPUT = Kind("a figure", is_figure)


def figures_output(*stems: str) -> Kind:
    """Return the kind of a folder with these figures."""
    return replace(FIGURE_OUTPUT, files=lambda _: figure_files(stems))
