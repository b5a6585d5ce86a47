"""The "ordinary fit with a fixed parametrisation" that the paper thinks unsuitable."""

import numpy as np

from nnrw.validation.design import axes

DEGREE = 4


def axis_polynomial(couplings, ratios, trained, name):
    """Predict one variation from the `trained` ones on its axis. `ratios` is (variations, bins).

    log <w> is a polynomial in the logarithm of the parameter, through the nominal.
    """
    (axis,) = (axis for axis in axes(couplings) if name in axis.names)
    x = np.log(np.array(axis.values) / axis.parameter.nominal)
    powers = (x / np.abs(x).max())[:, None] ** np.arange(1, DEGREE + 1)
    used = [n for n, other in enumerate(axis.names) if other in trained]
    rows = [list(couplings.variations).index(axis.names[n]) for n in used]
    coefficients = np.linalg.lstsq(powers[used], np.log(ratios[rows]), rcond=None)[0]
    return np.exp(powers[axis.names.index(name)] @ coefficients)
