"""The fitted parameters' variances, source by source."""

import numpy as np

from nnrw.base.arrays import Array
from nnrw.fitting.chi2 import Chi2
from nnrw.fitting.covariance import Block
from nnrw.histograms.error_names import NNRW, STATS

FIT_KEYS = {STATS: "nominal", NNRW: "model"}
"""What `fit.json` and `Estimate.errors` call the model's sources. Scripts rely on these keys."""
DATA = "data "
"""The prefix of the data's sources."""
SIGNIFICANCE = 2
"""By how many of its errors the replicas' variance must exceed that of independent bins."""


def source_name(key: str) -> str:
    """Return the name, for a message, of the source under this key."""
    return next((name for name in FIT_KEYS if FIT_KEYS[name] == key), key)


def variances_by_source(chi2: Chi2, gain: Array) -> dict[str, Array]:
    """Return each source's sandwich estimate G^T C G, by key. `gain` is G, (rows, parameters)."""
    problem, prediction = chi2.problem, chi2.prediction
    gains = [gain[rows] for rows in problem.rows]
    analyses = [one.data.analysis for one in problem.comparisons]

    def along(blocks: list[Block | None]) -> Array:
        parts = zip(blocks, gains, chi2.terms, strict=True)
        return np.array([b.along(g, t.share) if b else 0 * g[0] for b, g, t in parts])

    counting = _unit_draws(chi2, gains, prediction.stats_draws)
    variances = {}
    for name in dict.fromkeys(name for terms in chi2.terms for name in terms.data):
        parts = along([terms.data.get(name) for terms in chi2.terms])
        counted = np.array([name in one.data.statistical for one in problem.comparisons])
        # Where the data is a run, all its analyses saw the same events.
        samples = np.array([""] * len(analyses) if name == STATS else analyses)
        variances[DATA + name] = parts[~counted].sum(axis=0) + sum(
            _of_same_events(parts[chosen], counting[chosen])
            for chosen in (counted & (samples == sample) for sample in set(samples.tolist()))
        )
    for name, shift in zip(problem.correlated, chi2.shifts.T, strict=True):
        variances[DATA + name] = variances.get(DATA + name, 0) + (shift @ gain) ** 2
    weighting = _unit_draws(chi2, gains, prediction.nnrw_draws + prediction.stats_draws)
    total = _of_same_events(along([terms.own for terms in chi2.terms]), weighting)
    stats = _of_same_events(along([terms.stats for terms in chi2.terms]), counting)
    of_model = {STATS: np.minimum(stats, total), NNRW: (total - stats).clip(0)}
    return variances | {FIT_KEYS[name]: variance for name, variance in of_model.items()}


def _of_same_events(variances: Array, unit_draws: Array) -> Array:
    """Add correlated variances (histograms, parameters), never to less than if independent."""
    draws = np.sqrt(variances)[..., None] * unit_draws
    return np.maximum(np.sum(draws.sum(axis=0) ** 2, axis=-1), np.sum(draws**2, axis=(0, 2)))


def _unit_draws(chi2: Chi2, gains: list[Array], draws: Array) -> Array:
    """Return how each histogram's noise moves the parameters, (histograms, parameters, replicas).

    The unit is the error that independent bins would give. Without a jackknife, histograms are
    taken as fully correlated.
    """
    problem, sampling = chi2.problem, chi2.problem.sampling
    freedom, moves, units = sampling.degrees_of_freedom, chi2.response(draws), []
    for number, (one, terms) in enumerate(zip(problem.comparisons, chi2.terms, strict=True)):
        gain, own = gains[number], draws[problem.bins[number]]
        pulls = gain.T @ moves[problem.rows[number]]
        block = one.block(one.variance_of(own, chi2.predictions[number]), terms.expected)
        measured, independent = np.sum(pulls**2, axis=1), block.along(gain, terms.share)
        known = (measured > 0) & (independent > 0)
        if (
            not chi2.prediction.stats_draws.any()
        ):  # an older model, whose replicas hold `nnrw` alone
            stats = terms.stats.along(gain, terms.share)
            measured, independent = measured + stats, independent + stats
        excess = np.divide(measured, independent, out=np.ones(len(known)), where=known)
        if one.once_per_event or not sampling.jackknifed:
            # Only the prior correlates such bins, and few replicas add spurious correlations.
            excess = np.maximum(1, excess - SIGNIFICANCE * np.sqrt(2 / freedom))
        else:
            excess *= freedom / max(freedom - 2, 1)  # the variance of Student's t
        pulls = np.where(known[:, None] & sampling.jackknifed, pulls, 1.0)
        units.append(pulls * np.sqrt(excess / np.sum(pulls**2, axis=1))[:, None])
    return np.array(units)
