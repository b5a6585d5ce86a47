"""NNPDF's C-factor file: a header between two lines of `*`, then one `k dk` pair a line."""

from pathlib import Path

from nnrw import __version__
from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.output import Kind, PathLike, replacing, starts_with
from nnrw.base.table import Table, parse_table

RULE = "*" * 80
# An author or a date shows that someone has since made the file their own.
_OWN_HEADER = rb"\*{80}\nSetName:[^\n]*\nAuthor:\nDate:\nCodesUsed: nnrw "
CFACTOR_OUTPUT = Kind("a C-factor file", lambda file: starts_with(file, _OWN_HEADER))


def is_cfactor(lines: list[str]) -> bool:
    """Whether the file opens with a line of `*`."""
    return next((line.strip() for line in lines if line.strip()), "").startswith("**")


def parse_cfactor(lines: list[str], path: Path) -> Table:
    """Return the pairs as a table with the columns `k` and `dk`."""
    rules = [number for number, line in enumerate(lines) if line.strip().startswith("**")]
    if len(rules) < 2:
        raise NnrwError(f"{path}: the C-factor header is not closed by a second line of *")
    body = rules[1] + 1
    pairs = parse_table([""] * body + lines[body:], path)  # blanks keep the line numbers right
    if len(pairs.rows[0]) != 2:
        raise NnrwError(f"{path}: line {pairs.lines[0]} should hold a k-factor and its error")
    return Table(path, ["k", "dk"], pairs.rows, pairs.lines)


def write_cfactor(path: PathLike, k: Array, dk: Array, source: str, force: bool = False) -> None:
    """Write k ± dk in the order given. `source` says what the model was trained on."""
    header = {
        "SetName": Path(path).stem.removeprefix("CF_QCD_"),
        "Author": "",
        "Date": "",
        "CodesUsed": f"nnrw {__version__}",
        "TheoryInput": f"a neural-network model of {source}",
        "PDFset": "",
        "Warnings": "Errors are absolute, and correlated between bins.",
    }
    lines = [RULE, *(" ".join([f"{key}:", *text.split()]) for key, text in header.items()), RULE]
    lines += [f"{value:.6E}\t{error:.6E}" for value, error in zip(k, dk, strict=True)]
    with replacing(path, CFACTOR_OUTPUT, force) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
