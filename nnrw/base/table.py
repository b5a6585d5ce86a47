"""Tables of numbers as people save them, and CSV in which text stays text."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike, check_input, replacing
from nnrw.base.table_layout import GROUPED, NUMBER, find_layout

MAX_BYTES = 128 << 20
MAX_LINES = 2_000_000
"""With `table_layout.MAX_CELLS`, these keep a parsed table within 4 GB of memory."""
MAX_LINE_LENGTH = 1 << 17
"""As the csv module's limit for a cell. A row of the largest covariance matrix takes half."""

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_AS_FLOAT = str.maketrans(",dD\u2212", ".ee-")  # with Fortran's exponent and the typeset minus


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as text. Only the columns that are asked for have to hold numbers."""

    path: Path
    names: list[str]
    """The header, or nothing where the file has none."""
    rows: list[list[str]]
    lines: list[int]
    headers: list[list[str]] = field(default_factory=list)
    """All lines that could be the header. A comment of as many words looks like one."""

    def headed_by(self, is_expected: Callable[[str], object]) -> "Table":
        """Return the table under the header that has the most of the names that are expected."""
        best = max([self.names, *self.headers], key=lambda h: sum(map(bool, map(is_expected, h))))
        return self if best is self.names else replace(self, names=best)

    def __contains__(self, name: str) -> bool:
        return column_key(name) in map(column_key, self.names)

    def column(self, which: str | int) -> Array:
        """Return a column of finite numbers, by name (in any letter case) or by position."""
        position = which if isinstance(which, int) else self._position(which)
        cells = [row[position] for row in self.rows]
        with suppress(ValueError):
            values = np.array(cells, float)
            if np.isfinite(values).all() and not self._has_decimal_commas:
                return values
        numbers = [self.number(cell) for cell in cells]
        if None not in numbers:
            return np.array(numbers, float)
        row = numbers.index(None)
        cause = f"{cells[row][:40]!r} is not a finite number" if cells[row] else "the cell is empty"
        marks = ",." if self._has_decimal_commas else ","
        if GROUPED.fullmatch(cells[row]) or any(mark in cells[row] for mark in marks):
            cause += "; write numbers with a decimal point and no thousands separators"
        label = self.names[position] if self.names else position + 1
        raise NnrwError(f"{self.path}: line {self.lines[row]}, column {label}: {cause}")

    def matrix(self) -> Array:
        """Return all cells as numbers, (rows, columns)."""
        return np.column_stack([self.column(position) for position in range(len(self.rows[0]))])

    def number(self, cell: str) -> float | None:
        """Return the finite number in a cell, if it holds one without doubt."""
        if not NUMBER.fullmatch(cell) or ("." if self._has_decimal_commas else ",") in cell:
            return None
        value = float(cell.translate(_AS_FLOAT))
        return value if abs(value) < np.inf else None

    @cached_property
    def _has_decimal_commas(self) -> bool:
        with_comma = (cell for row in self.rows for cell in row if "," in cell)
        return any(NUMBER.fullmatch(c) and not _THOUSANDS.fullmatch(c) for c in with_comma)

    def _position(self, name: str) -> int:
        found = [i for i, own in enumerate(self.names) if column_key(own) == column_key(name)]
        if len(found) == 1:
            return found[0]
        if not self.names:
            raise NnrwError(
                f"{self.path}: needs a header above line {self.lines[0]} that names its "
                f"{len(self.rows[0])} columns, {name!r} among them"
            )
        raise NnrwError(
            f"{self.path}: has {'more than one' if found else 'no'} column {name!r}; "
            f"the header above line {self.lines[0]} reads: {', '.join(self.names[:30])}"
            + ("" if found or self.lines[0] < 3 else " (if these are units, remove their row)")
        )


def column_key(name: str) -> str:
    """Return what identifies a column: its name without case, and with `_` for spaces."""
    return "_".join(name.casefold().split())


def read_lines(path: PathLike) -> list[str]:
    """Return the lines of a text file."""
    check_input(path)
    if Path(path).stat().st_size > MAX_BYTES:
        raise NnrwError(f"{path}: is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise NnrwError(f"{path}: is not UTF-8 text; save it as CSV in UTF-8") from None
    if text.count("\n") > MAX_LINES:
        raise NnrwError(f"{path}: has more than the limit of {MAX_LINES:,} lines")
    lines = text.split("\n")
    if max(map(len, lines)) > MAX_LINE_LENGTH:
        raise NnrwError(f"{path}: has a line above the limit of {MAX_LINE_LENGTH:,} characters")
    return lines


def read_table(path: PathLike) -> Table:
    """Read a table with commas, semicolons, tabs or spaces between its cells."""
    return parse_table(read_lines(path), Path(path))


def parse_table(lines: list[str], path: Path) -> Table:
    """Find the table in these lines, past titles, `#` comments and blank rows."""
    headers, rows, _ = find_layout(lines, path)
    names = headers[0] if headers else []
    return Table(path, names, [cells for _, cells in rows], [line for line, _ in rows], headers)


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file. Text that a spreadsheet would run as a formula gets a leading `'`."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell if NUMBER.fullmatch(cell) else f"'{cell}"
    return cell
