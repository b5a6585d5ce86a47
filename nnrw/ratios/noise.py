"""Gaussian draws of the Monte Carlo noise on one run's finalised values.

On-the-fly weights share their events, so their noise is almost fully correlated. Draws have the
shape (bins, streams, replicas).
"""

import numpy as np

from nnrw.base.arrays import Array
from nnrw.histograms.fills import Fills
from nnrw.histograms.scatter import MIN_JACKKNIFE_JOBS, Scatter
from nnrw.histograms.tally import Tally
from nnrw.inputs.couplings import Couplings
from nnrw.networks.replicas import standard_draws
from nnrw.ratios.weight_variance import weight_draws, weight_spread
from nnrw.runs.run import Run


def has_jackknife(run: Run) -> bool:
    return run.effective_jobs >= MIN_JACKKNIFE_JOBS


def student_factor(effective_jobs: float) -> float:
    """Return what widens a jackknife's error so that it holds 68%: a quantile of Student's t.

    It is 1 for too few jobs for a jackknife. The replicas' noise holds it, and `stats` does not.
    """
    return 1 + 0.5 / (effective_jobs - 1) if effective_jobs >= MIN_JACKKNIFE_JOBS else 1.0


def job_draws(run: Run, replicas: int, rng: np.random.Generator) -> Array:
    """Return each job's weight in each replica. Histograms share them, and so their covariance."""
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
    scatter = Scatter(Fills(tally, run.events), run.shares)
    weight = scatter.jackknife_weight[:, None, None]
    noise = sumw2_noise(scatter.fills, run.couplings, draws.shape[1], rng)
    noise *= np.sqrt(scatter.model_factor * (1 - weight))
    if weight.any():
        noise += jackknife_noise(tally, draws) * np.sqrt(weight)
    return noise


def jackknife_noise(tally: Tally, draws: Array, streams: int | None = None) -> Array:
    """Weigh the jobs with `job_draws`, to first order, which stays finite in sparse bins."""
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
        shares, rest = fills.shares
        sumw, sumw2 = np.vstack([sumw, rest.sumw]), np.vstack([sumw2, rest.sumw2])
        entries, error = np.append(entries, rest.entries), np.vstack([error, np.sqrt(rest.sumw2)])
    spread = weight_spread(sumw, sumw2, entries, couplings)
    # Errors are absolute, so that a bin whose weights cancel brings no more than its sumW2.
    noise = weight_draws(spread, couplings, replicas, rng)
    error = np.nan_to_num(error)[..., None]
    noise *= error
    if fills.divisor:
        noise = noise[:bins] - shares.T[..., None] * noise.sum(axis=0)
    if fills.unseen.any():
        unseen = weight_draws(spread[:bins], couplings, replicas, rng)
        noise += unseen * (error[:bins] * np.sqrt(fills.unseen)[:, None, None])
    noise *= (_inverse(tally.weight.sum(axis=0)).T / volumes)[..., None]
    return noise


def _inverse(weight: Array) -> Array:
    return np.divide(1, weight, out=np.zeros_like(weight), where=np.abs(weight) > 0)
