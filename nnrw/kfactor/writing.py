"""Predictions as files, and what k-factor output may replace."""

import filecmp
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.figure_file import figures_output
from nnrw.base.output import Kind, PathLike, check_output, replacing, starts_with
from nnrw.base.table import Table, column_key, write_csv
from nnrw.kfactor.cfactor_file import CFACTOR_OUTPUT, write_cfactor
from nnrw.kfactor.model import KFactorModel
from nnrw.kfactor.reading import EXAMPLE, headed_for, points_in


def _checksum_file(table: Path) -> Path:
    """Return where a predicted table's checksum is kept. By content it could be anyone's table."""
    return table.with_name(f".{table.name}.nnrw")


def _checksum(table: Path) -> bytes:
    return hashlib.sha256(table.read_bytes()).hexdigest().encode()


_NAME = "a table of predicted k-factors"
_WITH_CHECKSUM = Kind(_NAME, lambda file: _checksum_file(file).read_bytes() == _checksum(file))
_WITH_COLUMNS = Kind(_NAME, lambda file: starts_with(file, rb"[^\n]*,k,dk\n"))
EXAMPLE_OUTPUT = Kind("the unedited example", lambda file: filecmp.cmp(file, EXAMPLE, False))
TRAINING_FIGURES = figures_output("replicas", "fit", "validation")
PREDICTION_FIGURE = figures_output("prediction")


def check_predictions_output(path: PathLike, inputs: Iterable[PathLike], force: bool) -> None:
    """Refuse an output of no known format, or one that plainly holds something else."""
    kind = {".csv": _WITH_COLUMNS, ".dat": CFACTOR_OUTPUT}.get(Path(path).suffix.lower())
    if kind is None:
        raise NnrwError(f"{path}: must end in .csv, or in .dat for a C-factor file")
    check_output(path, inputs, kind=kind, force=force)


def write_predictions(
    model: KFactorModel, points: Table, path: PathLike, *, force: bool = False
) -> None:
    """Predict at each row of `points`, into a `.csv` with its columns or a C-factor `.dat`.

    `force` replaces a file that holds no such predictions.
    """
    check_predictions_output(path, [points.path], force)
    path, points = Path(path), headed_for(points, model.inputs)
    centres = points_in(points, model.inputs)
    try:
        k, dk = model.predict(centres)
    except NnrwError as error:
        raise NnrwError(f"{points.path}: {error}") from None
    if path.suffix.lower() == ".dat":
        write_cfactor(path, k, dk, model.source, force)
        return

    inputs = list(map(column_key, model.inputs))
    if clash := {"k", "dk"}.intersection(inputs):
        raise NnrwError(f"{path}: the input {clash.pop()} has the name of an output column")
    columns: list[tuple[str, Iterable[object]]] = [
        (name, _copied(points, position))
        for position, name in enumerate(points.names)
        if column_key(name) not in ("k", "dk")
    ]
    computed: list[tuple[str, Array]] = [
        (name, values)
        for name, values in zip(model.inputs, centres.T, strict=True)
        if name not in points
    ]
    columns += [(name, map(float, values)) for name, values in (*computed, ("k", k), ("dk", dk))]
    names, cells = zip(*columns, strict=True)
    with replacing(path) as draft:
        write_csv(draft, names, zip(*cells, strict=True))
        # Replacing a table by itself loses nothing, even if its checksum file is gone.
        if path.exists() and not filecmp.cmp(draft, path, shallow=False):
            check_output(path, kind=_WITH_CHECKSUM, force=force)
    with replacing(_checksum_file(path)) as draft:
        draft.write_bytes(_checksum(path))


def _copied(table: Table, position: int) -> Iterator[str]:
    """Yield a column as it was typed, but with decimal points for decimal commas."""
    for cell in (row[position] for row in table.rows):
        yield cell.replace(",", ".") if "," in cell and table.number(cell) is not None else cell
