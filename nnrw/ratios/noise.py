"""Gaussian draws of the Monte Carlo noise on one run's finalised values.

On-the-fly weights share their events, so their noise is almost fully correlated. Draws have the
shape (bins, streams, replicas).
"""

import numpy as np

from nnrw.base.arrays import Array
from nnrw.histograms.fills import Fills
from nnrw.histograms.tally import Tally
from nnrw.histograms.variance import MIN_JACKKNIFE_JOBS, VarianceEstimate
from nnrw.inputs.couplings import Couplings
from nnrw.networks.replicas import standard_draws
from nnrw.ratios.weight_variance import weight_draws, weight_spread
from nnrw.runs.run import Run


def has_jackknife(run: Run) -> bool:
    return run.effective_jobs >= MIN_JACKKNIFE_JOBS


def student_factor(effective_jobs: float) -> float:
    """Return the 68% quantile of |Student's t|, 1 + 1 / (2 dof) to first order.

    It widens a jackknife's error in `nnrw`, and not in `stats`. Without a jackknife it is 1.
    """
    return 1 + 0.5 / (effective_jobs - 1) if effective_jobs >= MIN_JACKKNIFE_JOBS else 1.0


def job_draws(run: Run, replicas: int, rng: np.random.Generator) -> Array:
    """Return the multipliers of a wild bootstrap, (jobs, replicas), which histograms share."""
    if len(run.shares) == 1:
        return np.zeros((1, replicas))
    # Projecting out the mean first leaves one source fewer: 20 replicas carry 20 jobs exactly.
    root = np.sqrt(run.shares)
    contrasts = np.linalg.svd(np.eye(len(root)) - np.outer(root, root))[0][:, :-1]
    draws = contrasts @ standard_draws(rng, (len(root) - 1,), replicas)
    return draws * (student_factor(run.effective_jobs) / np.sqrt(1 - run.shares))[:, None]


def run_noise(run: Run, path: str, draws: Array, rng: np.random.Generator) -> Array:
    """Return the noise on one observable, given the run's `job_draws`."""
    tally = run.tallies[path]
    if has_jackknife(run):
        return jackknife_noise(tally, draws)
    estimate = VarianceEstimate(Fills(tally, run.events), run.shares)
    weight = estimate.jackknife_weight[:, None, None]
    noise = sumw2_noise(estimate.fills, run.couplings, draws.shape[1], rng)
    noise *= np.sqrt(estimate.model_factor * (1 - weight))
    if weight.any():
        noise += jackknife_noise(tally, draws) * np.sqrt(weight)
    return noise


def jackknife_noise(tally: Tally, draws: Array, streams: int | None = None) -> Array:
    """Sum `job_draws` x residuals: the linearised jackknife, finite also in sparse bins."""
    noise = np.tensordot(tally.residuals(streams), draws, (0, 0))
    noise *= _inverse(tally.weight[:, :streams].sum(axis=0))[..., None]
    return noise.swapaxes(0, 1)


def sumw2_noise(
    fills: Fills, couplings: Couplings, replicas: int, rng: np.random.Generator
) -> Array:
    """Draw from each bin's sum of squared weights, and a model of the streams' correlation."""
    tally, bins = fills.tally, len(fills.dispersion)
    volumes = tally.observable.binning.volumes[:, None]
    sumw, sumw2 = tally.total.sum(axis=0).T * volumes, tally.variance.T * volumes**2
    entries = tally.entries if tally.filled else np.full(bins, np.nan)
    error = np.sqrt(sumw2 * fills.dispersion[:, None])
    if fills.divisor:  # what lies outside the bins is one more bin
        fractions, rest = fills.fractions
        sumw, sumw2 = np.vstack([sumw, rest.sumw]), np.vstack([sumw2, rest.sumw2])
        entries, error = np.append(entries, rest.entries), np.vstack([error, np.sqrt(rest.sumw2)])
    spread = weight_spread(sumw, sumw2, entries, couplings)
    # Errors are absolute, so that a bin whose weights cancel brings no more than its sumW2.
    noise = weight_draws(spread, couplings, replicas, rng)
    error = np.nan_to_num(error)[..., None]
    noise *= error
    if fills.divisor:
        noise = noise[:bins] - fractions.T[..., None] * noise.sum(axis=0)
    if fills.excess.any():
        excess = weight_draws(spread[:bins], couplings, replicas, rng)
        noise += excess * (error[:bins] * np.sqrt(fills.excess)[:, None, None])
    noise *= (_inverse(tally.weight.sum(axis=0)).T / volumes)[..., None]
    return noise


def _inverse(weight: Array) -> Array:
    return np.divide(1, weight, out=np.zeros_like(weight), where=np.abs(weight) > 0)
