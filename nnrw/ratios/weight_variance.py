"""The covariance of <w_k>_b between variations, where there are too few jobs to measure it.

For emissions with a Poisson density rho(mu²), two variations' weights have

    log(<w_k w_l> / <w_k><w_l>) = integral of rho (q_k - 1)(q_l - 1).

The sums of squared weights give the left side for k = l. That fixes rho in each bin, and rho gives
the rest. A plain parameter that a weight varies enters as one more value of q.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.histograms.jobs import Count
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.joined import Inputs
from nnrw.networks.replicas import normal_blocks, smear, standard_draws

DENSITY_ITERATIONS = 20
"""The diagonal is rescaled to the data afterwards, so rho need not converge."""
MAX_LOG_MOMENT = 30
"""Of log(<w²> / <w>²). It exceeds the logarithm of any sample's size."""
USUAL_EMISSIONS, MANY_EMISSIONS = 5, 10
"""The integral of rho at LEP and in the toy, and a generous guess at it."""
MIN_EFFECTIVE_ENTRIES = 10
"""Minimum effective sample size, (sum w)² / sum w². Below it, cancellations hide the spread."""
SPREAD_MARGIN = 1.5
"""The guess at rho misses a variation's spread by up to a third."""
MAX_LANDMARKS = 48
"""The noise of further variations is interpolated between so many (Nyström's method)."""
CHUNK_VALUES = 1_000_000
"""Entries of the bins' covariances that are held at a time."""


def weight_spread(sumw: Array, sumw2: Array, entries: Array, couplings: Couplings) -> Array:
    """Return log(<w_k²> / <w_k>²), as (bins, variations), from the sums (bins, streams).

    It is exact in the bins whose `entries` all have one nominal weight.
    """
    with np.errstate(all="ignore"):
        relative_variance = sumw2 / sumw**2
        spread = np.log(relative_variance[:, 1:] / relative_variance[:, :1])
        exact = np.abs(relative_variance[:, 0] * entries - 1) < 1e-4
    spread = np.nan_to_num(spread, posinf=0, neginf=0)
    if spread.size and not exact.all():
        spread[~exact] = _without_weight_correlation(spread[~exact], couplings)
        filled = relative_variance[:, 0] > 0
        known = filled & (relative_variance[:, 0] < 1 / MIN_EFFECTIVE_ENTRIES)
        if known.any():
            spread[~exact & ~known] = np.median(spread[known], axis=0)
    return np.clip(spread, 0, MAX_LOG_MOMENT)


@dataclass(frozen=True, eq=False)
class StreamCorrelation:
    """How the streams' sums are correlated in each bin, given its `weight_spread`."""

    spread: Array
    couplings: Couplings

    @cached_property
    def _own(self) -> Array:
        """(bins, variations, landmarks): the factor of what the nominal does not share."""
        landmarks, (bins, variations) = _landmarks(self.couplings), self.spread.shape
        own = np.empty((bins, variations, len(landmarks)))
        length = max(1, CHUNK_VALUES // (variations * len(landmarks)))
        for start in range(0, bins, length):
            rows = slice(start, start + length)
            own[rows] = _factor(self.spread[rows], landmarks, self.couplings)
        return own

    @cached_property
    def _with_nominal(self) -> Array:
        """(bins, streams, 1): each stream's correlation with the nominal."""
        return np.exp(-np.insert(self.spread, 0, 0, axis=1)[..., None] / 2)

    def draws(self, bins: int, replicas: int, rng: np.random.Generator) -> Array:
        """Draw standard normals for the first so many bins, (bins, streams, replicas)."""
        nominal = standard_draws(rng, (bins, 1), replicas)
        if not self.couplings.variations:
            return nominal
        own = smear(np.zeros(1), self._own[:bins], replicas, rng)
        return np.concatenate([nominal, nominal + own], axis=1) * self._with_nominal[:bins]

    def factor(self, rows: Indices | slice) -> Array:
        """Return F (bins, streams, sources), where F F^T is the correlation in these bins."""
        shared = self._with_nominal[rows]
        if not self.couplings.variations:
            return shared
        own = self._own[rows]
        factor = np.zeros((len(own), 1 + own.shape[1], 1 + own.shape[2]))
        factor[:, :, 0], factor[:, 1:, 1:] = 1, own
        return factor * shared


def nominal_draws(
    couplings: Couplings, bins: int, replicas: int, rng: np.random.Generator
) -> Array:
    """Return the first stream of `StreamCorrelation.draws`, without the work of the others."""
    nominal = standard_draws(rng, (bins, 1), replicas)
    if couplings.variations:  # so that the next draws are the same too
        normal_blocks(rng, (bins, len(_landmarks(couplings))), replicas)
    return nominal


@lru_cache(maxsize=4)
def robust_spread(couplings: Couplings, events: Count) -> Array:
    """Return a run's log(<w²> / <w>²) for each variation, as far as its curve bears that out.

    The rest is down to one huge weight.
    """
    excess, prior = _excess(couplings)
    with np.errstate(all="ignore"):
        overlap, size = excess**2 @ prior, events.effective_size
        measured = np.log(size[0] / size[1:])
        emissions = measured / overlap
    emissions = emissions[np.isfinite(emissions)]
    return np.fmin(
        measured, SPREAD_MARGIN * overlap * np.median(emissions if len(emissions) else 0)
    )


def typical_weight_covariance(couplings: Couplings) -> Array:
    """Return the covariance of one event's w_k / <w_k>, for a usual number of emissions."""
    excess, prior = _excess(couplings)
    overlap = USUAL_EMISSIONS * excess * prior @ excess.T
    return np.expm1(overlap * min(1, MAX_LOG_MOMENT / overlap.max(initial=1)))


@lru_cache(maxsize=4)
def _excess(couplings: Couplings) -> tuple[Array, Array]:
    """Return q - 1 (variations, values), and a first guess at rho with a sum of 1."""
    inputs = Inputs(couplings)
    return inputs.training - 1, inputs.density / inputs.density.sum()


@lru_cache(maxsize=4)
def _landmarks(couplings: Couplings) -> Indices:
    """Choose variations that lie far apart, each the farthest from those before it."""
    excess, prior = _excess(couplings)
    points = excess * np.sqrt(prior)
    chosen, distance = [], np.sum(points**2, axis=1)
    for _ in range(min(len(points), MAX_LANDMARKS)):
        chosen.append(int(np.argmax(distance)))
        distance = np.minimum(distance, np.sum((points - points[chosen[-1]]) ** 2, axis=1))
        distance[chosen[-1]] = -1
    return np.sort(chosen)


def _factor(spread: Array, landmarks: Indices, couplings: Couplings) -> Array:
    """Return F (bins, variations, landmarks), where F F^T is the covariance of w_k / <w_k>."""
    excess, prior = _excess(couplings)
    density = _fit_density(spread, excess**2, prior)
    scale = np.sqrt(spread / np.maximum(density @ excess.T**2, 1e-300))
    overlap = excess[landmarks] * density[:, None, :] @ excess.T
    covariance = np.expm1(overlap * scale[:, landmarks, None] * scale[:, None, :])
    variance = np.expm1(spread)
    covariance[:, np.arange(len(landmarks)), landmarks] += 1e-10 * variance[:, landmarks] + 1e-30
    factor = np.linalg.cholesky(covariance[..., landmarks])
    if len(landmarks) < len(excess):
        factor = (np.linalg.inv(factor) @ covariance).swapaxes(1, 2)
        factor *= np.sqrt(variance / np.maximum(np.sum(factor**2, axis=2), 1e-300))[..., None]
    return factor


def _fit_density(spread: Array, squares: Array, prior: Array) -> Array:
    """Solve spread = density @ squares.T for density >= 0, by Richardson-Lucy iterations."""
    # Each variation counts alike, however small it is, unless it is the nominal by another name.
    size = squares @ prior
    size[size == 0] = np.inf
    squares, spread = squares / size[:, None], spread / size
    density = np.tile(prior, (len(spread), 1))
    reach = np.maximum(squares.sum(axis=0), 1e-300)
    for _ in range(DENSITY_ITERATIONS):
        density *= (spread / np.maximum(density @ squares.T, 1e-300)) @ squares / reach
    return density


def _without_weight_correlation(spread: Array, couplings: Couplings) -> Array:
    """Keep the part that is quadratic in q - 1, erring on the wide side.

    With weighted events, or in a profile, sumW2 also moves linearly with the coupling. That says
    how the entries' own weights correlate with the shower, and is no noise of the ratio. A ridge
    fit with loose priors tells the two parts apart, each with a level and a tilt in mu².
    """
    excess, prior = _excess(couplings)
    shapes = np.stack([prior, 0.3 * prior * (2 * np.cumsum(prior) - prior - 1)], axis=1)
    odd, even = excess @ shapes, excess**2 @ shapes * MANY_EMISSIONS
    size = np.maximum(excess**2 @ prior, 1e-100)
    basis = np.hstack([odd, even])
    weighted = basis / ((0.3 * size) ** 2 + 1e-14)[:, None]
    amounts = np.linalg.solve(basis.T @ weighted + np.eye(basis.shape[1]), (spread @ weighted).T)
    linear = (odd @ amounts[: odd.shape[1]]).T
    quadratic = spread - linear
    typical = np.median(np.abs(quadratic) / size, axis=1, keepdims=True)
    return np.maximum(quadratic, 0.5 * typical * size)
