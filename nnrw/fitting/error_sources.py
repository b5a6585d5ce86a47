"""The fitted parameters' variances, source by source."""

import numpy as np

from nnrw.base.arrays import Array
from nnrw.fitting.chi2 import Chi2
from nnrw.fitting.covariance import Block

NOMINAL, MODEL, DATA = "nominal", "model", "data "
"""Names of error sources. The data's own follow the prefix."""
SIMULATED = "stats"
"""What Rivet calls the error of a run, all of whose analyses see the same events."""
CHANCE_SIGMAS = 2
"""By how many of its errors the replicas' variance must exceed that of independent bins."""


def variances_by_source(chi2: Chi2, gain: Array) -> dict[str, Array]:
    """Carry each source through `gain`, (rows, parameters): a sandwich estimate."""
    problem, prediction = chi2.problem, chi2.prediction
    gains = [gain[rows] for rows in problem.rows]
    analyses = [one.data.analysis for one in problem.comparisons]

    def along(blocks: list[Block | None]) -> Array:
        parts = zip(blocks, gains, chi2.terms, strict=True)
        return np.array([b.along(g, t.share) if b else 0 * g[0] for b, g, t in parts])

    counting = _unit_draws(chi2, gains, prediction.nominal_draws)
    variances = {}
    for name in dict.fromkeys(name for terms in chi2.terms for name in terms.data):
        parts = along([terms.data.get(name) for terms in chi2.terms])
        counted = np.array([name in one.data.statistical for one in problem.comparisons])
        samples = np.array([""] * len(analyses) if name == SIMULATED else analyses)
        variances[DATA + name] = parts[~counted].sum(axis=0) + sum(
            _of_same_events(parts[chosen], counting[chosen])
            for chosen in (counted & (samples == sample) for sample in set(samples.tolist()))
        )
    for name, shift in zip(problem.correlated, chi2.shifts.T, strict=True):
        variances[DATA + name] = variances.get(DATA + name, 0) + (shift @ gain) ** 2
    weighting = _unit_draws(chi2, gains, prediction.ratio_draws + prediction.nominal_draws)
    total = _of_same_events(along([terms.own for terms in chi2.terms]), weighting)
    nominal = _of_same_events(along([terms.nominal for terms in chi2.terms]), counting)
    return {**variances, NOMINAL: np.minimum(nominal, total), MODEL: (total - nominal).clip(0)}


def _of_same_events(variances: Array, unit_draws: Array) -> Array:
    """Add up histograms' variances (histograms, parameters), never to less than if independent."""
    draws = np.sqrt(variances)[..., None] * unit_draws
    return np.maximum(np.sum(draws.sum(axis=0) ** 2, axis=-1), np.sum(draws**2, axis=(0, 2)))


def _unit_draws(chi2: Chi2, gains: list[Array], draws: Array) -> Array:
    """Return how each histogram's noise moves the parameters, (histograms, parameters, replicas).

    The unit is the error that independent bins would give. Without a jackknife, histograms are
    taken to move together entirely.
    """
    problem, sampling = chi2.problem, chi2.problem.sampling
    freedom, moves, units = sampling.degrees_of_freedom, chi2.response(draws), []
    for number, (one, terms) in enumerate(zip(problem.comparisons, chi2.terms, strict=True)):
        gain, own = gains[number], draws[problem.bins[number]]
        pulls = gain.T @ moves[problem.rows[number]]
        block = one.block(one.variance_of(own, chi2.predictions[number]), terms.expected)
        measured, independent = np.sum(pulls**2, axis=1), block.along(gain, terms.share)
        known = (measured > 0) & (independent > 0)
        if not chi2.prediction.nominal_draws.any():  # an older model, which has the ratio's alone
            nominal = terms.nominal.along(gain, terms.share)
            measured, independent = measured + nominal, independent + nominal
        excess = np.divide(measured, independent, out=np.ones(len(known)), where=known)
        if one.once_per_event or not sampling.jackknifed:
            # Only the prior ties such bins together, and few replicas would add chance to it.
            excess = np.maximum(1, excess - CHANCE_SIGMAS * np.sqrt(2 / freedom))
        else:
            excess *= freedom / max(freedom - 2, 1)  # the variance of Student's t
        pulls = np.where(known[:, None] & sampling.jackknifed, pulls, 1.0)
        units.append(pulls * np.sqrt(excess / np.sum(pulls**2, axis=1))[:, None])
    return np.array(units)
