"""Array types, and the size that an array may have."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.floating]
Mask = NDArray[np.bool_]
Indices = NDArray[np.integer]

MAX_VALUES = 100_000_000
"""In one call's answer, or in the inputs that it asks for: 800 MB."""


def block_diagonal(blocks: list[Array]) -> Array:
    # Importing scipy's would take ten times as long as training does.
    return np.block(
        [[a if a is b else np.zeros((len(a), b.shape[1])) for b in blocks] for a in blocks]
    )
