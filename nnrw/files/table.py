"""Tables of numbers as people save them, and CSV in which text stays text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from statistics import median_high

import numpy as np

from nnrw.arrays import Array
from nnrw.errors import NnrwError
from nnrw.files.output import PathLike, replacing

MAX_BYTES = 128 << 20
SEPARATORS = "\t;, "
LAYOUT_ROWS = 100  # the separator and the header are told from this many rows

_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?]|#+[,;\t])")  # but not a spreadsheet's error cell
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

Row = tuple[int, list[str]]
"""A line number and the cells on that line."""


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as text. Only the columns that are asked for have to hold numbers."""

    path: Path
    names: list[str]
    """The header, or nothing where the file has none."""
    rows: list[list[str]]
    lines: list[int]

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
        if "," in cells[row] or (self._has_decimal_commas and "." in cells[row]):
            cause += "; write numbers with a decimal point and no thousands separators"
        label = self.names[position] if self.names else position + 1
        raise NnrwError(f"{self.path}: line {self.lines[row]}, column {label}: {cause}")

    def matrix(self) -> Array:
        """Return all cells as numbers, (rows, columns)."""
        return np.column_stack([self.column(position) for position in range(len(self.rows[0]))])

    def number(self, cell: str) -> float | None:
        """Return the finite number in a cell, if it holds one without doubt."""
        if not _NUMBER.fullmatch(cell) or ("." if self._has_decimal_commas else ",") in cell:
            return None
        value = float(cell.replace(",", "."))
        return value if abs(value) < np.inf else None

    @cached_property
    def _has_decimal_commas(self) -> bool:
        with_comma = (cell for row in self.rows for cell in row if "," in cell)
        return any(_NUMBER.fullmatch(c) and not _THOUSANDS.fullmatch(c) for c in with_comma)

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
        )


def column_key(name: str) -> str:
    """Return what identifies a column: its name without case, and with `_` for spaces."""
    return "_".join(name.casefold().split())


def read_lines(path: PathLike) -> list[str]:
    """Return the lines of a text file."""
    if not Path(path).is_file():
        raise NnrwError(f"{path}: no such file")
    if Path(path).stat().st_size > MAX_BYTES:
        raise NnrwError(f"{path}: is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        return Path(path).read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise NnrwError(f"{path}: is not UTF-8 text; save it as CSV in UTF-8") from None


def read_table(path: PathLike) -> Table:
    """Read a table with commas, semicolons, tabs or spaces between its cells."""
    return parse_table(read_lines(path), Path(path))


def parse_table(lines: list[str], path: Path) -> Table:
    """Find the table in these lines, past titles, `#` comments and blank rows."""
    plain = ["" if "#" in line and _COMMENT.match(line) else line for line in lines]
    try:
        separator = max(SEPARATORS, key=lambda s: sum(_number_counts(_split(plain, s))))
        rows = list(_split(plain, separator, strict=True))
    except csv.Error as error:
        raise NnrwError(f"{path}: is not a readable table; check its quotes ({error})") from None
    counts = _number_counts(rows)
    if not any(counts):
        raise NnrwError(f"{path}: holds no rows of numbers")
    usual = median_high(count for count in counts if count)
    start = next(i for i, count in enumerate(counts) if 2 * count > usual)
    while start and counts[start - 1] and len(rows[start - 1][1]) == len(rows[start][1]):
        start -= 1  # a first row with bad cells is data, not a title
    data = rows[start:]
    width = median_high(_width(cells) for _, cells in data[:LAYOUT_ROWS])

    # numpy.savetxt and gnuplot put the header in a comment.
    above = [line.lstrip("# ") for line in lines[: data[0][0] - 1] if _COMMENT.match(line)]
    commented = [cells for _, cells in _split(above, separator) if _width(cells) == width]
    names = rows[start - 1][1] if start else []
    if _width(names) < width or (commented and _width(names) != width):
        names = commented[-1] if commented else []
    width = _width(names) or width
    for line, cells in data:
        if len(cells) != width:
            if len(cells) < width or any(cells[width:]):
                raise NnrwError(
                    f"{path}: line {line} has {_width(cells)} cells, "
                    f"and the table has {width} columns"
                )
            del cells[width:]
    return Table(path, names[:width], [cells for _, cells in data], [line for line, _ in data])


def _split(lines: list[str], separator: str, strict: bool = False) -> Iterator[Row]:
    text = (line.replace("\t", " ").strip() for line in lines) if separator == " " else lines
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)
    for cells in reader:
        if any(stripped := list(map(str.strip, cells))):
            yield reader.line_num, stripped


def _number_counts(rows: Iterable[Row]) -> list[int]:
    first = islice(rows, LAYOUT_ROWS)
    return [sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) for _, cells in first]


def _width(cells: list[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file. Text that a spreadsheet would run as a formula gets a leading `'`."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell if _NUMBER.fullmatch(cell) else f"'{cell}"
    return cell
