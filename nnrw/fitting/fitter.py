"""From a model and data to a result, with what is wrong with it said plainly."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.strings import Strings, as_strings
from nnrw.fitting import verdicts
from nnrw.fitting.box import Box
from nnrw.fitting.chi2 import Problem
from nnrw.fitting.comparison import Comparison
from nnrw.fitting.conditions import checked_conditions
from nnrw.fitting.data import Data, Range, matched_data
from nnrw.fitting.data_errors import with_correlations
from nnrw.fitting.error_sources import variances_by_source
from nnrw.fitting.estimator import Solution, unbiased
from nnrw.fitting.matched import Matched
from nnrw.fitting.model_noise import Sampling
from nnrw.fitting.result import Estimate, Fit
from nnrw.fitting.scale_variation import vary_scale
from nnrw.fitting.search import search
from nnrw.histograms.selection import Selection
from nnrw.inputs.couplings import ME_SCALE
from nnrw.inputs.parameters import Point
from nnrw.inputs.run_setup import Level
from nnrw.model.model import Model


def fit(
    model: Model,
    data: Data = None,
    *,
    free: Strings = (),
    fixed: Point | None = None,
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
    """Fit parameters to a YODA file, a run, or by default Rivet's reference data.

    `free` names parameters to fit beside alphaS(mZ). The others stay at their nominal, or where
    `fixed` holds them, for which `scale` is short. `select` holds regular expressions for paths,
    and `ranges` holds (low, high) or (pattern, low, high).
    `correlated` names the data's error sources that move all bins of an analysis together, and
    `joined` those that move all analyses; `*` is a wildcard. Paths that match `shape` are compared
    in shape alone, and those that match `absolute` as they stand. `data_level` says that the data
    was corrected to that level. The fit is repeated with the scale factor divided and multiplied
    by `scale_variation`. A matrix element's `me_scale` follows that factor, unless it is named.
    """
    _check_request(model, scale_variation)
    free, held = as_strings(free), dict(model.inputs.query(scale=scale, parameters=fixed).point)
    if model.couplings.varies_matrix_element and (fixed or {}).get(ME_SCALE.name) is None:
        held.pop(ME_SCALE.name, None)
        model = replace(model, one_scale=ME_SCALE.name not in free)
    box = Box.of(model, free, held)
    matched = matched_data(model, data, select, ranges)
    measurements = [one.source for one in matched]
    conditions = checked_conditions(model.couplings.setup, measurements, data_level)
    matched, sources = with_correlations(matched, as_strings(correlated), as_strings(joined))
    sampling = Sampling.of(model)
    comparisons = _comparisons(model, sampling, matched, shape, absolute)
    ndf = sum(len(one.rows) for one in comparisons) - len(box.free)
    if ndf < 0:
        raise NnrwError(
            f"{matched[0].source.origin}: too few bins with content are left to fit; a histogram "
            "that is compared in shape alone has one fewer (see --absolute)"
        )
    problem = Problem(model, sampling, comparisons, sources)
    start, rivals, least_errors = search(problem, box)
    solution = unbiased(start)
    best = solution.minimum
    estimates, correlations = _estimates(solution, least_errors)
    variation, variation_warnings = vary_scale(best, scale_variation)
    return Fit(
        estimates,
        correlations,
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
            *verdicts.on_minimum(best, estimates),
            *verdicts.on_rivals(best, rivals),
            *verdicts.on_chi2(best.height, ndf),
            *variation_warnings,
        ],
        problem.evaluations,
        best.chi2,
        box,
        solution.slopes,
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


def _check_request(model: Model, variation: float) -> None:
    if model.couplings.is_cut_off:
        raise NnrwError(
            f"the model's run reweighted only emissions above "
            f"{model.couplings.shower.reweight_cutoff:g} GeV², so a fit would not find the "
            "shower's coupling; generate with a reweighting cutoff of 0, as `nnrw run` does"
        )
    if not 1 <= variation <= 100:
        raise NnrwError(f"the scale variation is a factor from 1 to 100, not {variation:g}")


def _estimates(
    solution: Solution, least_errors: Array
) -> tuple[dict[str, Estimate], dict[str, dict[str, float]]]:
    """Carry each source to the parameters to first order, and stretch it as the profile does."""
    best, box = solution.minimum, solution.minimum.box
    intervals, variances = best.intervals(), variances_by_source(best.chi2, solution.gain)
    covariance = np.linalg.inv(best.chi2.curvature(solution.slopes))
    parabolic = np.sqrt(covariance.diagonal())
    estimates = {name: Estimate(value) for name, value in box.named(best.point).items()}
    for number, (index, sides) in enumerate(zip(box.free, intervals, strict=True)):
        known = [side for side in sides if np.isfinite(side)] or [parabolic[number]]
        # A limit on one parameter cuts short the others' intervals too.
        size = max(known) if np.isnan(intervals).any() else np.mean(known)
        # A kink in the prediction can put a cusp in the chi2, which makes no estimate more precise.
        stretch = max(size, least_errors[index], parabolic[number]) / parabolic[number]
        errors = {key: float(stretch * np.sqrt(part[number])) for key, part in variances.items()}
        value, error = float(best.point[index]), float(np.linalg.norm(list(errors.values())))
        low, high = trained = box.parameters[index].trained
        at_edge = not low + error < value < high - error
        estimates[box.parameters[index].name] = Estimate(value, error, errors, trained, at_edge)
    names = [parameter.name for parameter in box.free_parameters]
    rows = (covariance / np.outer(parabolic, parabolic)).tolist()
    correlations = [dict(zip(names, row, strict=True)) for row in rows]
    return estimates, dict(zip(names, correlations, strict=True))
