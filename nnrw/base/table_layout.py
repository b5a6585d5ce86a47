"""Finding a table in lines of text: its separator, its rows, and what may be its header."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from nnrw.base.errors import NnrwError

MAX_CELLS = 10_000_000
"""As Python strings they take up to a gigabyte."""
SEPARATORS = "\t;, "
LAYOUT_ROWS = 100  # the separator and the header are told from this many rows

NUMBER = re.compile(r"[-+\u2212]?(\d+[.,]?\d*|[.,]\d+)([eEdD][-+\u2212]?\d+)?")
GROUPED = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([.,'\u2019 \u00a0\u202f]\d{3})+([.,]\d+)?")
"""A number with thousands separators."""
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#+[,;\t])")  # but not a spreadsheet's error cell
_CAPTION = re.compile(r"^\w+:\s*")  # as in NNLOJET's "#labels: pt[1] k[2]"
_UNIT = re.compile(r"\[.*\]|\(.*\)")

Row = tuple[int, list[str]]
"""A line number and the cells on that line."""


class Layout(NamedTuple):
    headers: list[list[str]]
    """Each line that may name the columns, the likeliest first."""
    rows: list[Row]
    width: int

    def misfits(self) -> Iterator[Row]:
        """Yield the rows that have too few or too many cells."""
        for line, cells in self.rows:
            if len(cells) != self.width and not _width(cells) <= self.width < len(cells):
                yield line, cells


def find_layout(lines: list[str], path: Path) -> Layout:
    """Find the table past titles, `#` comments and blank rows. All its rows have its width."""
    plain = ["" if "#" in line and _COMMENT.match(line) else line for line in lines]
    try:
        separator = max(SEPARATORS, key=lambda s: sum(_number_counts(_split(plain, s))))
        rows = list(_split(plain, separator, strict=True))
        if not any(_number_counts(rows)):
            raise NnrwError("holds no rows of numbers")
        layout = _layout(rows, lines, separator)
        if separator == "\t" and any("" in cells for _, cells in rows):
            # Two tabs either enclose an empty cell or align a column: take the reading that fits.
            packed = [(line, list(filter(None, cells))) for line, cells in rows]
            layout = min(_layout(packed, lines, separator), layout, key=_faults)
        for line, cells in layout.misfits():
            raise NnrwError(_misfit_text(line, cells, layout.width, separator))
    except csv.Error as error:
        raise NnrwError(f"{path}: is not a readable table; check its quotes ({error})") from None
    except NnrwError as error:
        raise NnrwError(f"{path}: {error}") from None
    for _, cells in layout.rows:
        del cells[layout.width :]
    return layout


def _misfit_text(line: int, cells: list[str], width: int, separator: str) -> str:
    text = f"line {line} has {_width(cells)} cells, and the table has {width} columns"
    rejoined = map(separator.join, pairwise(cells))
    if len(cells) > width and any(map(GROUPED.fullmatch, rejoined)):
        text += "; write numbers without thousands separators"
    return text


def _faults(layout: Layout) -> tuple[int, int, bool]:
    return sum(1 for _ in layout.misfits()), -len(layout.rows), not layout.headers


def _layout(rows: list[Row], lines: list[str], separator: str) -> Layout:
    counts = _number_counts(rows)
    usual = median_high(count for count in counts if count)
    start = next(i for i, count in enumerate(counts) if 2 * count > usual)
    while start and counts[start - 1] and len(rows[start - 1][1]) == len(rows[start][1]):
        start -= 1  # a first row with bad cells is data, not a title
    data = rows[start:]
    width = median_high(_width(cells) for _, cells in data[:LAYOUT_ROWS])

    commented = _commented_headers(lines[: data[0][0] - 1], separator, width)
    names = rows[start - 1][1] if start else []
    if separator == " " and len(names) > width:
        names = _with_units(names)
    if _width(names) == width:
        below = lines[rows[start - 1][0] : data[0][0] - 1]  # then the row may be a title
        return Layout([names[:width], *_commented_headers(below, separator, width)], data, width)
    if _width(names) < width or commented:
        return Layout(commented, data, width)
    return Layout([names[: _width(names)]], data, _width(names))


def _commented_headers(lines: list[str], separator: str, width: int) -> list[list[str]]:
    """Return the comments that have a name for each column, from the last up.

    numpy.savetxt, gnuplot and NNLOJET write their headers so.
    """
    headers = []
    for line in islice(filter(_COMMENT.match, reversed(lines)), LAYOUT_ROWS):
        text = _CAPTION.sub("", line.strip().lstrip("# \t"))
        cells = [cell for _, row in _split([text], separator) for cell in row if cell]
        words = text.split()
        for names in cells, words, _with_units(words):
            if len(names) == width and not any(map(NUMBER.fullmatch, names)):
                headers.append([name.removesuffix(f"[{n}]") for n, name in enumerate(names, 1)])
                break
    return headers


def _with_units(words: list[str]) -> list[str]:
    """Join `pt` and `[GeV]` into one name."""
    names: list[str] = []
    for word in words:
        names.append(f"{names.pop()} {word}" if names and _UNIT.fullmatch(word) else word)
    return names


def _split(lines: list[str], separator: str, strict: bool = False) -> Iterator[Row]:
    text = (line.replace("\t", " ").strip() for line in lines) if separator == " " else lines
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)
    count = 0
    for cells in reader:
        if (count := count + len(cells)) > MAX_CELLS:
            raise NnrwError(f"has more than the limit of {MAX_CELLS:,} cells")
        if any(stripped := list(map(str.strip, cells))):
            yield reader.line_num, stripped


def _number_counts(rows: Iterable[Row]) -> list[int]:
    return [
        sum(bool(NUMBER.fullmatch(cell) or GROUPED.fullmatch(cell)) for cell in cells)
        for _, cells in islice(rows, LAYOUT_ROWS)
    ]


def _width(cells: list[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)
