"""The arrays of a model file, checked against its header and each other as they are taken."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_KINDS = {float: "f", int: "iu", bool: "b"}


class StoredArrays:
    """A named axis has one length in all arrays: the one given here, or else the first one met."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], **lengths: int) -> None:
        self.arrays, self.lengths = arrays, lengths

    def take(
        self,
        name: str,
        *axes: str | int,
        dtype: type = float,
        low: float = -np.inf,
        high: float = np.inf,
        finite: bool = True,
        empty: bool = False,
    ) -> NDArray[Any]:
        """Return an array with these axes, each a name or a length, or raise ValueError."""
        if name not in self.arrays:
            raise ValueError(f"it has no array {name!r}")
        array = self.arrays[name]
        if array.dtype.kind not in _KINDS[dtype] or array.dtype == np.float16:
            raise ValueError(f"its array {name!r} has the type {array.dtype}")
        if array.ndim != len(axes):
            raise ValueError(f"its array {name!r} has {array.ndim} axes, not {len(axes)}")
        shape = tuple(
            self.lengths.setdefault(axis, length) if isinstance(axis, str) else axis
            for axis, length in zip(axes, array.shape, strict=True)
        )
        if array.shape != shape or not (array.size or empty):
            expected = "" if array.shape == shape else f", not {shape}"
            raise ValueError(f"its array {name!r} has the shape {array.shape}{expected}")
        if not array.size:
            return array
        if finite and not np.isfinite([array.min(), array.max()]).all():
            raise ValueError(f"its array {name!r} holds a value that is not finite")
        if np.fmin.reduce(array, None) < low or np.fmax.reduce(array, None) > high:
            raise ValueError(f"its array {name!r} holds a value outside {low:g} to {high:g}")
        return array
