"""A shower is unitary, so a variation's mean weight is 1, unless the hard process varies too."""

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import Count
from nnrw.inputs.couplings import Couplings

TOLERANCE = 0.01
"""A departure moves a bin by about as much or less, and bands are rarely narrower than this."""
RUN_ERRORS, JOB_ERRORS = 7, 10
"""So many, because a sample that lacks the rare heavy weights has too small an error as well.
A run may have thousands of jobs."""
MIN_EFFECTIVE = 100
"""With a smaller effective sample, (sum w)² / sum w², the error says nothing."""
MAX_POWERS = (6, 0.6)
"""Of alphaS(mZ) and of the factor on mu², in a cross section: four jets at a low scale."""
CURVATURE = 0.02
"""Times ln²(s), what a cross section's scale dependence has beyond a power; likewise at NLO."""


def check_mean_weights(
    name: str, events: Count, couplings: Couplings, tolerance: float, errors: float = RUN_ERRORS
) -> None:
    """Refuse a job or run in which a variation has lost or gained weight."""
    if couplings.varies_matrix_element:
        return
    with np.errstate(all="ignore"):
        inverse_effective = events.sumw2 / events.sumw**2
        mean = events.sumw[1:] / events.sumw[0]
    precise = inverse_effective < 1 / MIN_EFFECTIVE
    # A plain parameter, such as a matrix element's scale, may change the total.
    unitary = np.array([not variation.plain for variation in couplings.variations.values()], bool)
    tested = np.flatnonzero(precise[1:] & precise[0] & unitary)
    if not len(tested):
        return
    error = np.sqrt(
        np.maximum(inverse_effective - np.nan_to_num(1 / np.float64(events.entries)), 0)
    )
    # The covariance with a weighted nominal is not stored, so the errors add linearly.
    error = error[1:][tested] + error[0]
    departure = np.log(np.maximum(mean[tested], 1e-300))
    allowed = tolerance + errors * error
    if np.all(np.abs(departure) <= allowed):
        return
    trend, slack = _hard_process(couplings, tested, departure, allowed)
    excess = np.abs(departure - trend) / (allowed + slack)
    if excess[worst := np.argmax(excess)] <= 1:
        return
    found = mean[tested[worst]]
    raise NnrwError(
        f"{name}: the weight {list(couplings.variations)[tested[worst]]!r} sums to "
        f"{found:.3g} +- {abs(found) * error[worst]:.1g} times the nominal, but a shower variation "
        "keeps the total; its weights were capped (as by Sherpa's MAX_REWEIGHT_FACTOR) or scaled "
        "by something else, so generate again without that"
    )


def _hard_process(
    couplings: Couplings, tested: Indices, departure: Array, allowed: Array
) -> tuple[Array, Array]:
    """Fit the log means with a cross section's power law, and say how far it may miss each.

    Other generators' weights may vary the matrix element with the shower. That moves the mean
    smoothly and in both directions, where a cap takes weight from every wide variation.
    """
    variations = list(couplings.variations.values())
    free_form = np.array([v.is_free_form for v in variations])[tested]
    logs = np.log(
        [
            (v.alphas_mz / couplings.alphas_mz, v.scale / couplings.scale)
            if v.alphas_mz and v.scale
            else (v.q_acc[-1], 1.0)
            for v in variations
        ]
    )[tested]
    powers = np.linalg.lstsq(logs / allowed[:, None], departure / allowed, rcond=None)[0]
    trend = logs @ np.clip(powers, np.negative(MAX_POWERS), MAX_POWERS)
    # The hard scale is unknown, and with it what a free-form curve does there.
    unknown = np.where(free_form, np.abs(trend).max(), np.abs(trend) / 10)
    return trend, unknown + CURVATURE * logs[:, 1] ** 2
