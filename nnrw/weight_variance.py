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
LINEAR_DIRECTIONS = 3


def ratio_noise_factor(relative_variance: Array, exact: Mask, couplings: Couplings) -> Array:
    """Return F (bins, variations, sources), where F F^T is the covariance of log <w_k>_b.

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
    spread = np.maximum(spread, 0)
    density = _fit_density(spread, excess**2, prior)
    modelled = np.maximum(density @ (excess**2).T, 1e-300)
    scale = np.sqrt(np.expm1(spread) * relative_variance[:, :1] / modelled)
    return scale[:, :, None] * excess * np.sqrt(density)[:, None, :]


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
    how the entries' own weights correlate with the shower, and is no noise of the ratio.
    """
    excess, prior = couplings.q_acc - 1, couplings.emission_density
    size = np.maximum(excess**2 @ prior, 1e-300)
    if len(size) < 3 * LINEAR_DIRECTIONS:  # too few to tell the two parts apart
        return np.max(np.abs(spread) / size, axis=1, keepdims=True) * size
    weight = 1 / np.sqrt(size)
    directions = np.linalg.svd(excess * np.sqrt(prior) * weight[:, None], full_matrices=False)[0]
    upper = np.cumsum(prior)
    quadratic = excess**2 @ np.stack([prior * upper, prior * (1 - upper)], axis=1)
    design = np.hstack([directions[:, :LINEAR_DIRECTIONS], quadratic * weight[:, None]])
    coefficients = spread * weight @ np.linalg.pinv(design, rcond=1e-6).T
    linear = coefficients[:, :LINEAR_DIRECTIONS] @ design[:, :LINEAR_DIRECTIONS].T / weight
    typical = np.median(np.abs(spread - linear) / size, axis=1, keepdims=True)
    return np.maximum(spread - linear, 0.5 * typical * size)
