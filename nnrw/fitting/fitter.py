"""From a model and data to a result, with what is wrong with it said plainly."""

import logging
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from nnrw.arrays import Array
from nnrw.errors import NnrwError
from nnrw.fitting import verdicts
from nnrw.fitting.chi2 import Problem
from nnrw.fitting.comparison import DATA, Comparison, is_statistical
from nnrw.fitting.data import Data, Matched, Range, matched_data
from nnrw.fitting.minimum import Minimum, minimise
from nnrw.fitting.result import Estimate, Fit
from nnrw.model import Model
from nnrw.running.parameters import ALPHAS_RANGE

PARAMETERS = {"alphas": "alphas_mz", "scale": "scale"}
"""As `free` names them, and as the model does."""


def fit(
    model: Model,
    data: Data = None,
    *,
    free: Sequence[str] | str = "alphas",
    select: Sequence[str] | str = (),
    ranges: Sequence[Range] = (),
    correlated: Sequence[str] | str = (),
    scale: float | None = None,
    scale_variation: float = 2.0,
) -> Fit:
    """Fit alphaS(mZ) to a YODA file, a run, or by default Rivet's reference data.

    `free` may add "scale", which otherwise stays at `scale` or the nominal's. `select` holds
    regular expressions for paths, and `ranges` holds (low, high) or (pattern, low, high).
    `correlated` names the data's error sources that move all bins together; `*` is a wildcard.
    The fit is repeated with the scale factor divided and multiplied by `scale_variation`.
    """
    scale_is_free = _check_request(model, _listed(free), scale, scale_variation)
    matched = matched_data(model, data, _listed(select), ranges)
    sources = _correlated_sources(matched, _listed(correlated))
    comparisons = [one for m in matched if len((one := Comparison(model, m, sources)).rows)]
    ndf = sum(len(one.rows) for one in comparisons) - 1 - scale_is_free
    if ndf < 0:
        raise NnrwError(f"{matched[0].source.origin}: too few bins with content are left to fit")
    problem, coverage = Problem(model, comparisons), model.queries.coverage
    lowest, highest = np.clip(coverage.limits["alphas_mz"], *ALPHAS_RANGE).tolist()
    limits = lowest, highest
    scale = model.couplings.scale if scale is None else float(scale)
    scales = coverage.trained["scale"] if scale_is_free else (scale, scale)
    best, rivals, reach = minimise(problem, limits, scales)
    estimates, correlation = _estimates(model, best, reach)
    varied = {}
    if not scale_is_free and scale_variation != 1:
        for other in scale / scale_variation, scale * scale_variation:
            varied[other] = minimise(problem, limits, (other, other)).best.point[0]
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
                "chi2": part,
            }
            for one, part in zip(comparisons, best.chi2.by_histogram(), strict=True)
        },
        {source: best.chi2.pull(DATA + source) for source in sources},
        [
            *verdicts.on_minimum(model, best, estimates, limits),
            *verdicts.on_rivals(best, rivals),
            *verdicts.on_chi2(best.height, ndf),
            *variation_warnings,
        ],
        problem.evaluations,
        best.chi2,
    )


def _listed(texts: Sequence[str] | str) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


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


def _correlated_sources(matched: list[Matched], patterns: list[str]) -> list[str]:
    sources = list(dict.fromkeys(source for one in matched for source in one.errors))
    chosen = []
    for pattern in patterns:
        found = [name for name in sources if name == pattern or fnmatchcase(name, pattern)]
        if not found:
            raise NnrwError(
                f"{matched[0].source.origin}: has no error source {pattern!r}; "
                f"it has {', '.join(sources)}"
            )
        chosen += found
    systematic = [name for name in sources if not is_statistical(DATA + name)]
    if systematic and len(sources) > 1 and not patterns:
        logging.getLogger("nnrw").warning(
            "the data's errors %s are taken as independent between bins; see --correlated",
            ", ".join(systematic[:5] + ["..."] * (len(systematic) > 5)),
        )
    return list(dict.fromkeys(chosen))


def _estimates(
    model: Model, best: Minimum, reach: Array
) -> tuple[tuple[Estimate, Estimate], float | None]:
    """Split each error among the sources to first order, and size it by the profile."""
    intervals = best.intervals()
    slopes = model.parameter_gradient(*best.point, extrapolate=True)[:, : len(intervals)]
    covariance, variances = best.chi2.propagate(slopes)
    curvature = np.sqrt(covariance.diagonal())
    estimates = [Estimate(best.point[0]), Estimate(best.point[1])]
    for number, (name, sides) in enumerate(zip(PARAMETERS.values(), intervals, strict=False)):
        known = [side for side in sides if np.isfinite(side)] or [curvature[number]]
        # A limit on one parameter cuts short the other's interval too.
        size = max(known) if np.isnan(intervals).any() else np.mean(known)
        stretch = max(size, reach[number]) / curvature[number]
        errors = {key: float(stretch * np.sqrt(part[number])) for key, part in variances.items()}
        value, error = best.point[number], float(np.linalg.norm(list(errors.values())))
        low, high = model.queries.coverage.trained[name]
        at_edge = not low + error < value < high - error
        estimates[number] = Estimate(value, error, errors, (low, high), at_edge)
    correlation = float(covariance[0, 1] / curvature.prod()) if len(intervals) > 1 else None
    return (estimates[0], estimates[1]), correlation
