"""Points given in Python. Columns that have names are taken by name, and never by position."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.table import column_key


def as_points(points: Any, inputs: Sequence[str]) -> Array:
    """Return (points, inputs) from an array, a data frame, a mapping or records, or one point."""
    wrong = NnrwError(f"each point must be finite values of ({', '.join(inputs)})")
    try:
        rows = np.asarray(_in_order(points, inputs), float)
    except (TypeError, ValueError):
        raise wrong from None
    rows = rows.reshape(-1, 1) if len(inputs) == 1 and rows.ndim < 2 else np.atleast_2d(rows)
    if rows.shape[1:] != (len(inputs),) or not np.isfinite(rows).all():
        raise wrong
    return rows


def _in_order(points: Any, inputs: Sequence[str]) -> Any:
    if hasattr(points, "_asdict"):  # a named tuple
        points = points._asdict()
    names = _names(points)
    if not names:
        if isinstance(points, list | tuple) and points and _names(points[0]):
            return np.vstack([as_points(record, inputs) for record in points])
        return points
    columns = []
    for name in inputs:
        found = [own for own in names if column_key(own) == column_key(name)]
        if not found and len(inputs) == 1 and hasattr(points, "to_frame"):
            return points  # one column of a data frame, whose rows have labels
        if len(found) != 1:
            raise NnrwError(
                f"the points have {'more than one' if found else 'no'} column {name!r}; "
                f"their columns are {', '.join(names[:30])}"
            )
        columns.append(np.asarray(points[found[0]], float))
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _names(points: Any) -> list[str]:
    """Return the column names. The numbers that a data frame has without them are none."""
    labels = (
        points.keys()
        if hasattr(points, "keys")
        else getattr(getattr(points, "dtype", None), "names", None)
        or getattr(points, "_fields", None)
        or getattr(points, "columns", ())
    )
    return [label for label in labels if isinstance(label, str)]
