"""From a model and data to a result, with what is wrong with it said plainly."""

from collections.abc import Sequence

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.strings import Strings, as_strings
from nnrw.fitting import verdicts
from nnrw.fitting.chi2 import Problem
from nnrw.fitting.comparison import Comparison
from nnrw.fitting.conditions import checked_conditions
from nnrw.fitting.data import Data, Range, matched_data
from nnrw.fitting.data_errors import with_correlations
from nnrw.fitting.error_sources import variances_by_source
from nnrw.fitting.matched import Matched
from nnrw.fitting.minimum import Solution, minimise, unbiased
from nnrw.fitting.model_noise import Sampling
from nnrw.fitting.result import Estimate, Fit
from nnrw.histograms.selection import Selection
from nnrw.inputs.couplings import ALPHAS
from nnrw.inputs.run_setup import Level
from nnrw.model.model import Model

PARAMETERS = {"alphas": "alphas_mz", "scale": "scale"}
"""As `free` names them, and as the model does."""


def fit(
    model: Model,
    data: Data = None,
    *,
    free: Strings = "alphas",
    select: Strings = (),
    ranges: Sequence[Range] = (),
    correlated: Strings = (),
    joined: Strings = (),
    shape: Strings = (),
    absolute: Strings = (),
    data_level: Level | None = None,
    scale: float | None = None,
    scale_variation: float = 2.0,
) -> Fit:
    """Fit alphaS(mZ) to a YODA file, a run, or by default Rivet's reference data.

    `free` may add "scale", which otherwise stays at `scale` or the nominal's. `select` holds
    regular expressions for paths, and `ranges` holds (low, high) or (pattern, low, high).
    `correlated` names the data's error sources that move all bins of an analysis together, and
    `joined` those that move all analyses; `*` is a wildcard. Paths that match `shape` are compared
    in shape alone, and those that match `absolute` as they stand. `data_level` says that the data
    was corrected to that level. The fit is repeated with the scale factor divided and multiplied
    by `scale_variation`.
    """
    scale_is_free = _check_request(model, as_strings(free), scale, scale_variation)
    matched = matched_data(model, data, select, ranges)
    measurements = [one.source for one in matched]
    conditions = checked_conditions(model.couplings.setup, measurements, data_level)
    matched, sources = with_correlations(matched, as_strings(correlated), as_strings(joined))
    sampling = Sampling.of(model)
    comparisons = _comparisons(model, sampling, matched, shape, absolute)
    ndf = sum(len(one.rows) for one in comparisons) - 1 - scale_is_free
    if ndf < 0:
        raise NnrwError(
            f"{matched[0].source.origin}: too few bins with content are left to fit; a histogram "
            "that is compared in shape alone has one fewer (see --absolute)"
        )
    problem, coverage = Problem(model, sampling, comparisons, sources), model.queries.coverage
    lowest, highest = np.clip(coverage.limits["alphas_mz"], *ALPHAS.physical).tolist()
    limits = lowest, highest
    scale = model.couplings.scale if scale is None else float(scale)
    scales = coverage.trained["scale"] if scale_is_free else (scale, scale)
    start, rivals, reach = minimise(problem, limits, scales)
    solution = unbiased(start, limits, scales)
    best = solution.minimum
    estimates, correlation = _estimates(model, solution, reach)
    varied = {}
    if not scale_is_free and scale_variation != 1:
        for other in scale / scale_variation, scale * scale_variation:
            fixed = limits, (other, other)
            varied[other] = unbiased(minimise(problem, *fixed).best, *fixed).minimum.point[0]
    variation, variation_warnings = verdicts.on_scale_variation(model, varied, limits)
    return Fit(
        *estimates,
        correlation,
        variation,
        best.height,
        ndf,
        {
            one.path: {
                "data": f"{one.data.source.origin}: {one.data.source.observable.path}",
                "bins": int(one.fitted.sum()),
                "normalised": one.normalisation is not None,
                "shape_only": one.shape_only is not None,
                "chi2": part,
            }
            for one, part in zip(comparisons, best.chi2.by_histogram(), strict=True)
        },
        best.chi2.pulls(),
        conditions,
        [
            *verdicts.on_minimum(model, best, estimates, limits),
            *verdicts.on_rivals(best, rivals),
            *verdicts.on_chi2(best.height, ndf),
            *variation_warnings,
        ],
        problem.evaluations,
        best.chi2,
    )


def _comparisons(
    model: Model, sampling: Sampling, matched: list[Matched], shape: Strings, absolute: Strings
) -> list[Comparison]:
    """Return the histograms that have a degree of freedom."""
    paths = [one.observable.path for one in matched]
    shape_only: dict[str, bool] = {}
    for choice, patterns in (True, as_strings(shape)), (False, as_strings(absolute)):
        for path in Selection(patterns).choose(paths, "the fit") if patterns else ():
            if shape_only.setdefault(path, choice) != choice:
                raise NnrwError(f"{path}: matches both --shape and --absolute")
    comparisons = (
        Comparison(model, sampling, one, shape_only.get(one.observable.path))
        for one in matched
        if one.chosen.any()
    )
    return [one for one in comparisons if len(one.rows)]


def _check_request(model: Model, free: list[str], scale: float | None, variation: float) -> bool:
    """Refuse what the model can't answer, and return whether the scale is free."""
    if model.couplings.is_cut_off:
        raise NnrwError(
            f"the model's run reweighted only emissions above "
            f"{model.couplings.shower.reweight_cutoff:g} GeV², so a fit would not find the "
            "shower's coupling; generate with a reweighting cutoff of 0, as `nnrw run` does"
        )
    for name in "alphas", *free:
        if name not in PARAMETERS:
            raise NnrwError(f"a free parameter is alphas or scale, not {name!r}")
        if PARAMETERS[name] not in model.queries.coverage.trained:
            raise NnrwError(f"the model was trained on no variation of {name}, so it can't fit it")
    if not 1 <= variation <= 100:
        raise NnrwError(f"the scale variation is a factor from 1 to 100, not {variation:g}")
    if scale is not None:
        if "scale" in free:
            raise NnrwError("the scale factor can be free or given, but not both")
        if not verdicts.is_covered(model, model.couplings.alphas_mz, scale):
            raise NnrwError(f"the scale factor {scale:g} is far outside the model's training")
    return "scale" in free


def _estimates(
    model: Model, solution: Solution, reach: Array
) -> tuple[tuple[Estimate, Estimate], float | None]:
    """Carry each source to the parameters to first order, and stretch it as the profile does."""
    best = solution.minimum
    intervals, variances = best.intervals(), variances_by_source(best.chi2, solution.gain)
    covariance = np.linalg.inv(best.chi2.curvature(solution.slopes))
    curvature = np.sqrt(covariance.diagonal())
    estimates = [Estimate(best.point[0]), Estimate(best.point[1])]
    for number, (name, sides) in enumerate(zip(PARAMETERS.values(), intervals, strict=False)):
        known = [side for side in sides if np.isfinite(side)] or [curvature[number]]
        # A limit on one parameter cuts short the other's interval too.
        size = max(known) if np.isnan(intervals).any() else np.mean(known)
        # A kink in the coupling can put a cusp in the chi2, which makes no estimate more precise.
        stretch = max(size / curvature[number], reach[number] / curvature[number], 1)
        errors = {key: float(stretch * np.sqrt(part[number])) for key, part in variances.items()}
        value, error = best.point[number], float(np.linalg.norm(list(errors.values())))
        low, high = model.queries.coverage.trained[name]
        at_edge = not low + error < value < high - error
        estimates[number] = Estimate(value, error, errors, (low, high), at_edge)
    correlation = float(covariance[0, 1] / curvature.prod()) if len(intervals) > 1 else None
    return (estimates[0], estimates[1]), correlation
