"""The covariance of <w_k>_b between variations, where there are too few jobs to measure it.

For emissions with a Poisson density rho(mu²), two variations' weights have

    log(<w_k w_l> / <w_k><w_l>) = integral of rho (q_k - 1)(q_l - 1).

The sums of squared weights give the left side for k = l. That fixes rho in each bin, and rho gives
the rest.
"""

import numpy as np

from nnrw.arrays import Array, Mask
from nnrw.couplings import Couplings

DENSITY_ITERATIONS = 20
MAX_SPREAD = 30
EMISSIONS = 10
"""A generous guess at the integral of rho."""


def ratio_noise_factor(relative_variance: Array, exact: Mask, couplings: Couplings) -> Array:
    """Return F (bins, variations, variations), where F F^T is the covariance of log <w_k>_b.

    `relative_variance` is sumW2 / sumW² for (bins, streams). `exact` marks the bins that hold
    unweighted events, where it gives the variance of the ratio exactly.
    """
    excess = couplings.q_acc - 1
    prior = couplings.emission_density
    with np.errstate(all="ignore"):
        spread = np.log(relative_variance[:, 1:] / relative_variance[:, :1])
    spread = np.nan_to_num(spread, posinf=0, neginf=0)
    if not exact.all():
        spread[~exact] = _without_weight_correlation(spread[~exact], couplings)
    spread = np.clip(spread, 0, MAX_SPREAD)
    density = _fit_density(spread, excess**2, prior)
    overlap = excess * density[:, None, :] @ excess.T
    scale = np.sqrt(spread / np.maximum(np.diagonal(overlap, axis1=1, axis2=2), 1e-300))
    covariance = np.expm1(overlap * scale[:, :, None] * scale[:, None, :])
    covariance += np.eye(len(excess)) * (1e-10 * np.expm1(spread) + 1e-30)[:, None, :]
    return np.linalg.cholesky(covariance) * np.sqrt(relative_variance[:, :1, None])


def _fit_density(spread: Array, squares: Array, prior: Array) -> Array:
    """Solve spread = density @ squares.T for density >= 0, by multiplicative updates."""
    # Each variation counts alike, however small it is.
    size = np.maximum(squares @ prior, 1e-300)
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
    excess, prior = couplings.q_acc - 1, couplings.emission_density
    shapes = np.stack([prior, 0.3 * prior * (2 * np.cumsum(prior) - prior - 1)], axis=1)
    odd, even = excess @ shapes, excess**2 @ shapes * EMISSIONS
    size = np.maximum(excess**2 @ prior, 1e-100)
    covariance = odd @ odd.T + even @ even.T + np.diag((0.3 * size) ** 2 + 1e-14)
    linear = spread @ np.linalg.solve(covariance, odd @ odd.T)
    quadratic = spread - linear
    typical = np.median(np.abs(quadratic) / size, axis=1, keepdims=True)
    return np.maximum(quadratic, 0.5 * typical * size) + (linear / 2) ** 2
