"""Names for the array types used throughout."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Mask = NDArray[np.bool_]
Indices = NDArray[np.integer]
