"""Gaussian draws of the Monte Carlo noise on one run's finalised values.

On-the-fly weights share their events, so their noise is almost fully correlated. Draws have the
shape (bins, streams, replicas).
"""

import numpy as np

from nnrw.arrays import Array
from nnrw.couplings import Couplings
from nnrw.jobs import Count
from nnrw.replicas import smear, standard_draws
from nnrw.runs import Run, Tally
from nnrw.weight_variance import ratio_noise_factor

MIN_JACKKNIFE_JOBS = 7.5
"""With fewer effective jobs than 8, the sums of squared weights give the better error."""


def has_jackknife(run: Run) -> bool:
    return run.effective_jobs >= MIN_JACKKNIFE_JOBS


def job_draws(run: Run, replicas: int, rng: np.random.Generator) -> Array:
    """Return each job's weight in each replica. Histograms share them, and so their covariance."""
    if not has_jackknife(run):
        return np.empty((0, replicas))
    # Projecting out the mean first leaves one source fewer: 20 replicas carry 20 jobs exactly.
    root = np.sqrt(run.shares)
    contrasts = np.linalg.svd(np.eye(len(root)) - np.outer(root, root))[0][:, :-1]
    draws = contrasts @ standard_draws(rng, (len(root) - 1,), replicas)
    # An error estimated from few jobs needs Student's t to hold 68%.
    student = 1 + 0.5 / (run.effective_jobs - 1)
    return draws * (student / np.sqrt(1 - run.shares))[:, None]


def jackknife_noise(tally: Tally, draws: Array, streams: int | None = None) -> Array:
    """Weigh the jobs with `job_draws`, to first order, which stays finite in sparse bins."""
    total, weight = tally.total[:, :streams], tally.weight[:, :streams]
    with np.errstate(all="ignore"):
        influence = (total - tally.value[:streams] * weight) / weight.sum(axis=0)
    influence[~np.isfinite(influence)] = 0
    return np.tensordot(influence, draws, (0, 0)).swapaxes(0, 1)


def sumw2_noise(
    tally: Tally,
    couplings: Couplings,
    events: Count | None,
    replicas: int,
    rng: np.random.Generator,
) -> Array:
    """Draw from each bin's sum of squared weights, and a model of the streams' correlation."""
    total, variance = tally.total.sum(axis=0).T, tally.variance.T
    value, entries = np.nan_to_num(tally.value.T), tally.entries
    divisor = _fluctuating_divisor(tally, events)
    if tally.filled is not None and events is not None and tally.filled.entries > events.entries:
        # Fills of one event move together, which sumW2 leaves out.
        inflation = np.sqrt(1 + np.nan_to_num(entries) / events.entries)[:, None, None]
        shares, rest = np.zeros_like(total), divisor
    else:
        inflation = np.ones((1, 1, 1))
        shares, rest = _shares(tally, divisor)
    if rest is not None:
        total, variance = np.vstack([total, rest.sumw]), np.vstack([variance, rest.sumw2])
        entries = np.append(entries, rest.entries)
    with np.errstate(all="ignore"):
        relative_variance = np.nan_to_num(variance / total**2, posinf=0)
    exact = (tally.filled is not None) & (np.abs(relative_variance[:, 0] * entries - 1) < 1e-4)
    zero = np.zeros((len(total), 1))
    relative = smear(zero, np.sqrt(relative_variance[:, :1, None]), replicas, rng)
    if couplings.variations:
        factor = ratio_noise_factor(relative_variance, exact, couplings)
        relative = np.concatenate([relative, relative + smear(zero, factor, replicas, rng)], axis=1)
    own = relative[: len(value)] * inflation
    if rest is not None:
        rest_share = 1 - shares.sum(axis=0)
        own = own - np.einsum("bs,bsr->sr", shares, own) - rest_share[:, None] * relative[-1]
    return value[:, :, None] * own


def _fluctuating_divisor(tally: Tally, events: Count | None) -> Count | None:
    """Return the sum of weights that the histogram was normalised by, if it was."""
    if tally.filled is None or tally.grows_with_events:
        return None
    divisor = tally.weight.sum(axis=0)[:, 0]
    if len(divisor) > 1 and np.ptp(divisor) <= 1e-5 * abs(divisor[0]):
        return None
    for count in tally.filled, events:
        if count is not None and count.sumw.all():
            factor = divisor / count.sumw
            # A lone stream shows no proportionality, so there it has to be the area itself.
            miss = np.ptp(factor) / abs(factor[0]) if len(factor) > 1 else abs(factor[0] - 1)
            if factor[0] and miss < 1e-5:
                return count
    return None


def _shares(tally: Tally, divisor: Count | None) -> tuple[Array, Count | None]:
    """Return each bin's share (bins, streams) of the divisor, and what lies outside the bins."""
    volumes = tally.observable.binning.volumes
    sumw = np.nan_to_num(tally.total.sum(axis=0)) * volumes
    if divisor is None:
        return np.zeros_like(sumw.T), None
    entries = divisor.entries - float(np.nansum(tally.entries))
    outside = float(entries > 0.5 + 1e-6 * divisor.entries)
    rest = Count(
        outside * (divisor.sumw - sumw.sum(axis=1)),
        outside * np.abs(divisor.sumw2 - np.nansum(tally.variance * volumes**2, axis=1)),
        entries,
    )
    return sumw.T / divisor.sumw, rest
