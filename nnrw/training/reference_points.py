"""Points all over the range that a model accepts, at which its replicas are matched to the band."""

from contextlib import suppress
from functools import partial

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.input import Query
from nnrw.inputs.joined import Inputs

ACCEPTED, TRAINED, NEAR = 48, 32, 8
"""Points in the accepted ranges, in the trained ones, and near the nominal."""
PER_AXIS = 12
VARIATIONS = 40
"""Of the training points, at most."""
CURVES = 64
"""Free-form ones, each a random cosine series in log q."""
HARMONICS = 8
CURVE_SIZES = 0.01, 0.1
"""The least and the greatest rms of their log q."""


def reference_values(inputs: Inputs, cut_off: bool) -> Array:
    """Return the inputs' values (points, width). Like the hidden units, they take no seed.

    A model that is `cut_off` answers only with cut-off variations.
    """
    query = partial(Query, extrapolate=True, cutoff_variation=cut_off)
    training = inputs.training[:: -(-len(inputs.training) // VARIATIONS)]
    values = [training, inputs.values(query({}, _curves(len(inputs.coupling.density))))]
    for point in _points(inputs):
        with suppress(NnrwError):  # the shower has no coupling there
            values.append(inputs.values(query(point)))
    return np.vstack(values)


def _points(inputs: Inputs) -> list[dict[str, float]]:
    varied = [one for one in inputs.parameters.values() if one.is_varied]
    if not varied:
        return []
    nominal = np.array([one.transform(one.nominal) for one in varied])
    trained = np.array([one.transform(one.trained) for one in varied]).T
    accepted = np.array([one.transform(inputs.accepted[one.name]) for one in varied]).T
    cube = _kronecker_sequence(ACCEPTED + TRAINED + NEAR, len(varied))
    wide, narrow, near = np.split(cube, [ACCEPTED, ACCEPTED + TRAINED])
    along = np.linspace(accepted[0], accepted[1], PER_AXIS)
    points = np.vstack(
        [
            accepted[0] + wide * np.ptp(accepted, axis=0),
            trained[0] + narrow * np.ptp(trained, axis=0),
            nominal + 0.05 * (near - 0.5) * np.ptp(trained, axis=0),
            *(np.where(axis, along, nominal) for axis in np.eye(len(varied))),
        ]
    )
    columns = [one.untransform(x).tolist() for one, x in zip(varied, points.T, strict=True)]
    names = [one.name for one in varied]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _kronecker_sequence(count: int, dimensions: int) -> Array:
    """Spread points evenly over the unit cube, in steps of the generalised golden ratio."""
    ratio = np.roots([1, *[0] * (dimensions - 1), -1, -1]).real.max()
    return (0.5 + np.outer(np.arange(1, count + 1), ratio ** -np.arange(1, dimensions + 1))) % 1


def _curves(scales: int) -> Array:
    orders = np.arange(HARMONICS)
    waves = np.cos(np.outer(orders, np.linspace(0, np.pi, scales))) / (1 + orders[:, None]) ** 0.5
    log_q = np.random.default_rng(0).standard_normal((CURVES, HARMONICS)) @ waves
    log_q *= (np.geomspace(*CURVE_SIZES, CURVES) / np.sqrt(np.mean(log_q**2, axis=1)))[:, None]
    return np.exp(log_q)
