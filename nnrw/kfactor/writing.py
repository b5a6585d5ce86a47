"""Predictions as files."""

from pathlib import Path

from nnrw.arrays import Array
from nnrw.errors import NnrwError
from nnrw.files.output import PathLike
from nnrw.files.table import Table, column_key, write_csv
from nnrw.kfactor.cfactor_file import write_cfactor
from nnrw.kfactor.model import KFactorModel
from nnrw.kfactor.reading import points_in


def write_predictions(model: KFactorModel, points: Table, path: PathLike) -> None:
    """Predict at each row of `points`, into a `.csv` with its columns or a C-factor `.dat`."""
    ending = Path(path).suffix.lower()
    if ending not in (".csv", ".dat"):
        raise NnrwError(f"{path}: must end in .csv, or in .dat for a C-factor file")
    centres = points_in(points, model.inputs)
    try:
        k, dk = model.predict(centres)
    except NnrwError as error:
        raise NnrwError(f"{points.path}: {error}") from None
    if ending == ".dat":
        write_cfactor(path, k, dk, model.source)
        return

    inputs = list(map(column_key, model.inputs))
    if clash := {"k", "dk"}.intersection(inputs):
        raise NnrwError(f"{path}: the input {clash.pop()} has the name of an output column")
    columns = [
        (name, _copied(points, position))
        for position, name in enumerate(points.names)
        if column_key(name) not in ("k", "dk")
    ]
    computed: list[tuple[str, Array]] = [
        (name, values)
        for name, values in zip(model.inputs, centres.T, strict=True)
        if name not in points
    ]
    columns += [(name, values.tolist()) for name, values in (*computed, ("k", k), ("dk", dk))]
    names, cells = zip(*columns, strict=True)
    write_csv(path, names, zip(*cells, strict=True))


def _copied(table: Table, position: int) -> list[object]:
    """Return a column as it was typed, but with decimal points for decimal commas."""
    cells = (row[position] for row in table.rows)
    return [
        cell.replace(",", ".") if "," in cell and table.number(cell) is not None else cell
        for cell in cells
    ]
