"""The Monte Carlo noise on one run's finalised values: Gaussian draws, and their covariance.

On-the-fly weights share their events, so their noise is almost fully correlated. Draws have the
shape (bins, streams, replicas).
"""

from functools import cached_property, partial

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.histograms.fills import Fills
from nnrw.histograms.variance import MIN_JACKKNIFE_JOBS, VarianceEstimate
from nnrw.inputs.couplings import Couplings
from nnrw.networks.replicas import standard_draws
from nnrw.ratios.unseen_events import UnseenEvents
from nnrw.ratios.weight_variance import StreamCorrelation, nominal_draws, weight_spread
from nnrw.runs.run import Run

SUMMED_BINS = 100
"""Whose covariances are added up at a time, which bounds the memory."""
_ALL = slice(None)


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
    contrasts, widening = _contrasts(run)
    return contrasts @ standard_draws(rng, (contrasts.shape[1],), replicas) * widening


def job_factor(run: Run) -> Array:
    """Return F (jobs, jobs - 1), where F F^T is the covariance of `job_draws`."""
    return np.zeros((1, 0)) if len(run.shares) == 1 else np.multiply(*_contrasts(run))


def _contrasts(run: Run) -> tuple[Array, Array]:
    # Projecting out the mean first leaves one source fewer: 20 replicas carry 20 jobs exactly.
    root = np.sqrt(run.shares)
    contrasts = np.linalg.svd(np.eye(len(root)) - np.outer(root, root))[0][:, :-1]
    return contrasts, (student_factor(run.effective_jobs) / np.sqrt(1 - run.shares))[:, None]


class RunNoise:
    """The noise on one observable: a jackknife's, or with few jobs its mixture with a model."""

    def __init__(self, run: Run, path: str, area: Array | float = 0.0) -> None:
        """`area` holds the weights under which the observable is normalised, if it is."""
        self._tally, self._model = run.tallies[path], None
        self._jackknife_weight: Array = np.ones((len(self._tally.entries), 1, 1))
        self._observable = run, path, area
        if not has_jackknife(run):
            estimate = VarianceEstimate(Fills(self._tally, run.events), run.shares)
            self._model = Sumw2Noise(estimate.fills, run.couplings)
            self._jackknife_weight = estimate.jackknife_weight[:, None, None]
            self._model_weight = estimate.model_factor * (1 - self._jackknife_weight)

    def draws(self, job_draws: Array, rng: np.random.Generator, varied: bool = True) -> Array:
        """Draw for all streams; unless `varied`, for the nominal alone."""
        noise = self._jackknife(self._residuals if varied else self._tally.residuals(1), job_draws)
        if self._model:
            noise += self._model.draws(job_draws.shape[1], rng, varied) * self._model_weight**0.5
        if varied:
            noise += self._unseen.draws(job_draws.shape[1], rng)
        return noise

    def covariance(self, job_factor: Array, rows: Indices) -> Array:
        """Return that of the draws in these bins, (bins, streams, streams)."""
        covariance = _gram(self._jackknife(self._residuals, job_factor, rows))
        covariance += self._unseen.covariance(rows)
        if self._model:
            covariance += self._model.covariance(rows) * self._model_weight[rows]
        return covariance

    @cached_property
    def _unseen(self) -> UnseenEvents:
        return UnseenEvents(*self._observable)

    @cached_property
    def _residuals(self) -> Array:
        return self._tally.residuals()

    def _jackknife(self, residuals: Array, draws: Array, rows: Indices | slice = _ALL) -> Array:
        """Sum `job_draws` x residuals: the linearised jackknife, finite also in sparse bins."""
        noise = np.tensordot(residuals[..., rows], draws, (0, 0))
        per_weight = _inverse(self._tally.weight[:, : len(noise)].sum(axis=0))
        noise *= np.broadcast_to(per_weight, residuals.shape[1:])[:, rows, None]
        return noise.swapaxes(0, 1) * np.sqrt(self._jackknife_weight[rows])


class Sumw2Noise:
    """From each bin's sum of squared weights, and a model of the streams' correlation."""

    def __init__(self, fills: Fills, couplings: Couplings) -> None:
        tally, self._fills, self._bins = fills.tally, fills, len(fills.dispersion)
        volumes = tally.observable.binning.volumes[:, None]
        sumw, sumw2 = tally.total.sum(axis=0).T * volumes, tally.variance.T * volumes**2
        entries = tally.entries if tally.filled else np.full(self._bins, np.nan)
        error = np.sqrt(sumw2 * fills.dispersion[:, None])
        if fills.divisor:  # what lies outside the bins is one more bin
            rest = fills.fractions[1]
            sumw, sumw2 = np.vstack([sumw, rest.sumw]), np.vstack([sumw2, rest.sumw2])
            entries = np.append(entries, rest.entries)
            error = np.vstack([error, np.sqrt(rest.sumw2)])
        self._sums, self._couplings = (sumw, sumw2, entries), couplings
        # Errors are absolute, so that a bin whose weights cancel brings no more than its sumW2.
        self._error = np.nan_to_num(error)
        self._per_sum = _inverse(tally.weight.sum(axis=0)).T / volumes

    @cached_property
    def _correlation(self) -> StreamCorrelation:
        return StreamCorrelation(weight_spread(*self._sums, self._couplings), self._couplings)

    def draws(self, replicas: int, rng: np.random.Generator, varied: bool) -> Array:
        fills, bins, streams = self._fills, self._bins, slice(None if varied else 1)
        error = self._error[:, streams, None]
        normals = self._correlation.draws if varied else partial(nominal_draws, self._couplings)
        noise = normals(len(error), replicas, rng) * error
        if fills.divisor:
            noise = noise[:bins] - fills.fractions[0].T[:, streams, None] * noise.sum(axis=0)
        if fills.excess.any():
            excess = normals(bins, replicas, rng)
            noise += excess * (error[:bins] * np.sqrt(fills.excess)[:, None, None])
        return noise * self._per_sum[:, streams, None]

    def covariance(self, rows: Indices) -> Array:
        per_sum = self._per_sum[rows, :, None]
        own, excess = _gram(self._factor(rows) * per_sum), self._fills.excess[rows, None, None]
        if not self._fills.divisor:
            return own * (1 + excess)
        fractions = self._fills.fractions[0].T[rows, :, None]
        own *= 1 + excess - fractions - fractions.swapaxes(1, 2)
        return own + _gram(fractions * per_sum) * self._divisor_covariance

    def _factor(self, rows: Indices | slice) -> Array:
        return self._correlation.factor(rows) * self._error[rows, :, None]

    @cached_property
    def _divisor_covariance(self) -> Array:
        starts = range(0, len(self._error), SUMMED_BINS)
        factors = (self._factor(slice(start, start + SUMMED_BINS)) for start in starts)
        return np.asarray(sum(np.tensordot(one, one, ((0, 2), (0, 2))) for one in factors))


def _gram(factor: Array) -> Array:
    return factor @ factor.swapaxes(-1, -2)


def _inverse(weight: Array) -> Array:
    return np.divide(1, weight, out=np.zeros_like(weight), where=np.abs(weight) > 0)
