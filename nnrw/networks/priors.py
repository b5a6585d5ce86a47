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

USUAL_CURVATURE = 3.0
CURVATURE = {0.1: 0.03, 0.3: 0.1, 1.0: 0.3, USUAL_CURVATURE: 1.0, 10.0: 0.3}
"""Each with its prior odds. The Sudakov factor curves log <w> by half the number of emissions, so
about 3 is usual, and a few training curves can't show that it is less."""
RADIAL_WIDTH = (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2)
"""From a smooth curve's rounding to the miss at Sherpa's sharpest kink."""
RELATIVE_AMPLITUDE = {0.3: 1.0, 1.0: 1.0, 3.0: 0.5, 10.0: 0.2}
"""Of the response to the other inputs, over that to the coupling, each with its prior odds. A bin
may hardly feel one and depend strongly on another."""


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
    of_coupling = np.arange(len(metric)) < len(kinds[0].metric)
    rng = np.random.default_rng(0)  # the units are part of the architecture, not of a replica
    frequencies, phases = [], []
    for seen in [metric, metric * ~of_coupling][: len(kinds)]:
        draws = rng.standard_normal((len(metric), FOURIER_FEATURES))
        frequencies.append(seen[:, None] * draws / LENGTH_SCALE)
        phases.append(rng.uniform(0, 2 * np.pi, FOURIER_FEATURES))
    centres = log_averages(inputs.training, averaging) * metric
    others = np.vstack([centres, np.zeros(len(metric))])
    gaps = np.array([np.sum((others - centre) ** 2, axis=1) for centre in centres])
    nearest = np.where(gaps > 1e-10, gaps, 1.0).min(axis=1)
    layer = HiddenLayer(
        averaging, metric, np.hstack(frequencies), np.hstack(phases), centres.T.copy(), 2 / nearest
    )

    linear = np.concatenate([kind.prior_width for kind in kinds])
    fourier = LENGTH_SCALE**2 * np.sqrt(2 / FOURIER_FEATURES)
    amplitudes = RELATIVE_AMPLITUDE if len(kinds) > 1 else {1.0: 1.0}
    priors, odds = [], []
    for amplitude, curvature, radial in product(amplitudes, CURVATURE, RADIAL_WIDTH):
        curvatures = [curvature, amplitude * USUAL_CURVATURE]
        parts = (
            np.where(of_coupling, 1, amplitude) * linear,
            fourier * np.repeat(curvatures[: len(phases)], FOURIER_FEATURES),
            np.where(on_the_fly, radial, RADIAL_WIDTH[0]),
        )
        priors.append(np.concatenate(parts))
        odds.append(amplitudes[amplitude] * CURVATURE[curvature])
    return Design(layer, np.array(priors), np.array(odds))


def design_size(inputs: Inputs) -> tuple[int, int]:
    """Return the numbers of priors and of units, without the work of laying them out."""
    joined = len(inputs.kinds) > 1
    priors = len(CURVATURE) * len(RADIAL_WIDTH) * (len(RELATIVE_AMPLITUDE) if joined else 1)
    features = sum(len(kind.features().metric) for kind in inputs.kinds)
    return priors, features + FOURIER_FEATURES * (1 + joined) + len(inputs.training)
