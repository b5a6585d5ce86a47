"""Names for the array types used throughout, and the size that one may have."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Mask = NDArray[np.bool_]
Indices = NDArray[np.integer]

MAX_VALUES = 100_000_000
"""In one call's answer, or in the inputs that it asks for: 800 MB."""
