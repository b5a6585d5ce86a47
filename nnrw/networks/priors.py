"""The hidden layer for a set of training points, and the priors that training averages over."""

from itertools import product
from typing import NamedTuple

import numpy as np

from nnrw.base.arrays import Array, Mask, block_diagonal
from nnrw.inputs.joined import Inputs
from nnrw.networks.hidden_layer import HiddenLayer, log_averages

FOURIER_FEATURES = 80
"""Of all inputs together, and as many again of those beside the coupling alone."""
LENGTH_SCALE = 0.5
"""The distance over which the curvature itself changes. Between two curves it is the rms log q."""
BROAD_FEATURES = 5
"""The coupling's first ones, its two coarsest resolutions, which interact with other inputs."""

USUAL_CURVATURE = 3.0
CURVATURE = {0.1: 0.03, 0.3: 0.1, 1.0: 0.3, USUAL_CURVATURE: 1.0, 10.0: 0.3}
"""Each with its prior odds. The Sudakov factor curves log <w> by half the number of emissions, so
about 3 is usual, and a few training curves can't show that it is less."""
RADIAL_WIDTH = (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2)
"""From a smooth curve's rounding to the miss at Sherpa's sharpest kink."""
RELATIVE_AMPLITUDE = {0.3: 1.0, 1.0: 1.0, 3.0: 0.5, 10.0: 0.2}
"""Of the response to the other inputs, over that to the coupling, each with its prior odds. A bin
may hardly feel one and depend strongly on another."""
INTERACTION = 2.0
"""The share by which another input's effect changes per unit of log q. That effect is a sum over
emissions, and so follows the coupling, which runs along the axes can't show."""


class Design(NamedTuple):
    layer: HiddenLayer
    priors: Array
    """(priors, units): the width of each unit's coefficient, for an overall amplitude of 1."""
    odds: Array
    """The prior probability of each of them, up to a factor."""


def design_layer(inputs: Inputs, on_the_fly: Mask) -> Design:
    """Lay out the units. Separate runs are too noisy for the network to pass through them."""
    kinds = [kind.features() for kind in inputs.kinds]
    averaging = block_diagonal([kind.averaging for kind in kinds])
    metric = np.concatenate([kind.metric for kind in kinds])
    linear = np.concatenate([kind.prior_width for kind in kinds])
    is_other = np.arange(len(metric)) >= len(metric) - len(inputs.units)
    rng = np.random.default_rng(0)  # the units are part of the architecture, not of a replica
    frequencies, phases = [], []
    for seen in [metric, metric * is_other][: 1 + bool(inputs.units)]:
        draws = rng.standard_normal((len(metric), FOURIER_FEATURES))
        frequencies.append(seen[:, None] * draws / LENGTH_SCALE)
        phases.append(rng.uniform(0, 2 * np.pi, FOURIER_FEATURES))
    centres = log_averages(inputs.training, averaging) * metric
    pairs = np.array(list(product(range(BROAD_FEATURES), np.flatnonzero(is_other))), int)
    pairs = pairs.reshape(-1, 2).T
    layer = HiddenLayer(
        averaging,
        metric,
        np.hstack(frequencies),
        np.hstack(phases),
        centres.T.copy(),
        2 / _squared_gaps(centres),
        pairs,
    )

    fourier = LENGTH_SCALE**2 * np.sqrt(2 / FOURIER_FEATURES)
    interaction = INTERACTION * linear[pairs].prod(axis=0) / np.linalg.norm(linear[:BROAD_FEATURES])
    amplitudes = RELATIVE_AMPLITUDE if is_other.any() else {1.0: 1.0}
    priors, odds = [], []
    for amplitude, curvature, radial in product(amplitudes, CURVATURE, RADIAL_WIDTH):
        curvatures = [curvature, amplitude * USUAL_CURVATURE][: len(phases)]
        parts = (
            np.where(is_other, amplitude, 1) * linear,
            fourier * np.repeat(curvatures, FOURIER_FEATURES),
            np.where(on_the_fly, radial, RADIAL_WIDTH[0]),
            amplitude * interaction,
        )
        priors.append(np.concatenate(parts))
        odds.append(amplitudes[amplitude] * CURVATURE[curvature])
    return Design(layer, np.array(priors), np.array(odds))


def design_size(inputs: Inputs) -> tuple[int, int]:
    """Return the numbers of priors and of units, without the work of laying them out."""
    features, others = sum(len(kind.features().metric) for kind in inputs.kinds), len(inputs.units)
    priors = len(CURVATURE) * len(RADIAL_WIDTH) * (len(RELATIVE_AMPLITUDE) if others else 1)
    units = features + BROAD_FEATURES * others + FOURIER_FEATURES * (1 + bool(others))
    return priors, units + len(inputs.training)


def _squared_gaps(centres: Array) -> Array:
    """Return each training point's squared distance to the nearest other, or to the nominal."""
    others = np.vstack([centres, np.zeros(centres.shape[1])])
    gaps = np.array([np.sum((others - centre) ** 2, axis=1) for centre in centres])
    return np.where(gaps > 1e-10, gaps, 1.0).min(axis=1)
