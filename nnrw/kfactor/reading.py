"""From the user's files to a `KFactorTable`, and to the points to predict at."""

import logging
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.base.strings import Strings, as_strings
from nnrw.base.table import Table, column_key, parse_table, read_lines, read_table
from nnrw.kfactor.cfactor_file import is_cfactor, parse_cfactor
from nnrw.kfactor.table import KFactorTable

EXAMPLE = Path(__file__).with_name("synthetic_example.csv")
EDGE_ENDINGS = [
    (joint + low, joint + high)
    for low, high in (("lo", "hi"), ("low", "high"), ("min", "max"), ("lower", "upper"))
    for joint in ("_", "")
]

note = logging.getLogger("nnrw").warning


def read_kfactors(
    path: PathLike,
    inputs: Strings,
    value: str = "k",
    error: str = "dk",
    *,
    bins: PathLike | None = None,
    covariance: PathLike | None = None,
) -> KFactorTable:
    """Read a CSV table, or a C-factor file with its table of `bins`, and leave out the padding."""
    inputs = as_strings(inputs)
    names = [column_key(name) for name in (*inputs, value, error)]
    if not inputs or not all(names) or len(set(names)) < len(names):
        raise NnrwError(f"{path}: the inputs, the value and the error must be different columns")
    lines = read_lines(path)
    if is_cfactor(lines):
        if bins is None:
            raise NnrwError(f"{path}: a C-factor file holds no kinematics; give them with --bins")
        values, value, error = parse_cfactor(lines, Path(path)), "k", "dk"
    else:
        values = headed_for(parse_table(lines, Path(path)), [*inputs, value, error])
    kinematics = values if bins is None else read_table(bins)
    if len(kinematics.rows) != len(values.rows):
        raise NnrwError(
            f"{path}: has {len(values.rows)} k-factors, and {bins} has {len(kinematics.rows)} bins"
        )
    points, k = points_in(kinematics, inputs), values.column(value)

    quoted = values.column(error) if covariance is None or error in values else None
    if quoted is not None and np.any(quoted < 0):
        raise NnrwError(
            f"{path}: line {values.lines[np.argmax(quoted < 0)]}: the error is negative"
        )
    used = np.ones(len(k), bool) if quoted is None else quoted > 0
    dk, matrix = quoted, None
    if covariance is not None:
        matrix = _read_covariance(covariance, used)
        dk = np.zeros(len(k))
        dk[used] = np.sqrt(matrix.diagonal())
        matrix = matrix[np.ix_(dk[used] > 0, dk[used] > 0)]
        used &= dk > 0
        if quoted is not None and not np.allclose(dk[used], quoted[used], rtol=0.01, atol=0):
            note(f"{covariance}: its diagonal differs from {error}², and replaces it")
    assert dk is not None
    if not used.all():
        padding = np.array(values.lines)[~used]
        note(
            f"{path}: left out {len(padding)} of {len(k)} rows as padding, because their error is "
            f"zero (line {', '.join(map(str, padding[:5]))}{', ...' if len(padding) > 5 else ''})"
        )
    table = KFactorTable(tuple(inputs), points[used], k[used], dk[used], matrix)
    _check(table, path, covariance)
    return table


def points_in(table: Table, inputs: Strings) -> Array:
    """Return (rows, inputs), from each input's own column or else the middle of its bin edges."""
    inputs = as_strings(inputs)
    table = headed_for(table, inputs)
    return np.column_stack([_centres(table, name) for name in inputs])


def headed_for(table: Table, columns: Iterable[str]) -> Table:
    """Return the table under the header that names these columns, or their bin edges."""
    endings = ["", *chain.from_iterable(EDGE_ENDINGS)]
    keys = {column_key(name + ending) for name in columns for ending in endings}
    return table.headed_by(lambda name: column_key(name) in keys)


def _centres(table: Table, name: str) -> Array:
    for low, high in () if name in table else EDGE_ENDINGS:
        if name + low in table and name + high in table:
            lower, upper = table.column(name + low), table.column(name + high)
            if np.any(upper < lower):
                line = table.lines[np.argmax(upper < lower)]
                raise NnrwError(f"{table.path}: line {line}: {name}{high} is below {name}{low}")
            return (lower + upper) / 2
    return table.column(name)


def _read_covariance(path: PathLike, used: Mask) -> Array:
    """Return the matrix over the used rows. The file may leave out the padding."""
    matrix = read_table(path).matrix()
    if matrix.shape not in [(len(used),) * 2, (used.sum(),) * 2]:
        raise NnrwError(
            f"{path}: is {len(matrix)} x {matrix.shape[1]}, and the table has {len(used)} rows; "
            "give a square matrix without row labels"
        )
    variance = matrix.diagonal()
    if np.any(variance < 0):
        raise NnrwError(f"{path}: has a negative number on its diagonal")
    if np.allclose(variance, 1):
        raise NnrwError(f"{path}: has ones on its diagonal; give covariances, not correlations")
    if np.any(np.abs(matrix - matrix.T) > 1e-4 * np.sqrt(np.outer(variance, variance))):
        raise NnrwError(f"{path}: is not symmetric")
    matrix = matrix[np.ix_(used, used)] if len(matrix) == len(used) else matrix
    return (matrix + matrix.T) / 2


def _check(table: KFactorTable, path: PathLike, covariance: PathLike | None) -> None:
    at_fault = path
    try:
        table.check_trainable()
        for name, column in zip(table.inputs, table.points.T, strict=True):
            if np.ptp(column) == 0:
                raise NnrwError(f"{name} is the same in every row; leave it out of the inputs")
        at_fault = covariance or path
        _ = table.cholesky
    except NnrwError as error:
        raise NnrwError(f"{at_fault}: {error}") from None
    if repeats := len(table) - len(np.unique(table.points, axis=0)):
        note(f"{path}: {repeats} rows repeat an earlier point; is an input missing?")
