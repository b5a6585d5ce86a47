"""Telling nnrw's figures from other pictures, without matplotlib."""

from collections.abc import Iterable
from pathlib import Path

from nnrw.files.output import starts_with

FORMATS = ("png", "pdf")
MARK = "Drawn by nnrw"


def figure_metadata(ending: str) -> dict[str, str | None]:
    """Return what `savefig` records: the mark, and no date, so that the bytes are reproducible."""
    return {"Creator": MARK, "CreationDate": None} if ending == "pdf" else {"Creator": MARK}


def figure_files(stems: Iterable[str]) -> list[str]:
    """Return the file names of these figures."""
    return [f"{stem}.{ending}" for stem in stems for ending in FORMATS]


def is_figure(file: Path) -> bool:
    """Whether nnrw drew this PNG or PDF."""
    if MARK.encode() in file.read_bytes():
        return True
    # Version 0.1 left no mark, but always an undated PDF, which matplotlib makes only if asked.
    pdf = file.with_suffix(".pdf").read_bytes()
    unmarked = b"/Creator (Matplotlib" in pdf and b"/CreationDate" not in pdf
    return unmarked and (file.suffix == ".pdf" or starts_with(file, rb"\x89PNG.*Matplotlib"))
