"""Where training runs: in numpy, or on a torch device."""

from typing import Any

import numpy as np

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.base.errors import NnrwError

OnDevice = Any
"""A numpy array or a torch tensor. The default recipe uses only what both spell alike."""


class Device:
    """`cpu` is numpy, because importing torch takes longer than most trainings."""

    def __init__(self, name: str) -> None:
        self._name = None if name == "cpu" else name
        self.library: Any = np
        if self._name is not None:
            import torch

            check_device(name)
            self.library = torch

    def put(self, array: Array | Indices | Mask) -> OnDevice:
        """Return the array there, with its own type of numbers."""
        if self._name is None:
            return array
        return self.library.tensor(np.ascontiguousarray(array), device=self._name)

    def get(self, array: OnDevice) -> Array:
        return np.asarray(array if self._name is None else array.cpu())

    def single(self, array: OnDevice) -> OnDevice:
        """Return it in single precision."""
        return self.library.asarray(array, dtype=self.library.float32)


def transposed(matrices: OnDevice) -> OnDevice:
    return matrices.swapaxes(-1, -2)


def check_device(name: str) -> None:
    """Refuse a device that torch doesn't know, or that can't hold double precision here."""
    import torch

    try:
        torch.zeros(1, dtype=torch.float64, device=name).cpu()
    except Exception as error:  # each backend fails in its own way
        cause = str(error).splitlines()[0]
        raise NnrwError(f"the device {name!r} can't be used: {cause}") from error
