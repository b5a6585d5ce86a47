"""A validation in numbers. Errors are shares of the truth, and None is what went unmeasured."""

import dataclasses
from typing import Any

import numpy as np

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.validation.design import varied
from nnrw.validation.verdict import Calibration, Grade, Verdict

FORMAT = 1
GRADES = [grade.name.lower() for grade in Grade]

Entry = dict[str, Any]


def of_verdict(verdict: Verdict) -> Entry:
    ranges = {}
    for parameter in varied(verdict.trained):
        interval, on_axis = verdict.confirmed_range(parameter)
        ranges[parameter.key] = {
            "label": parameter.label,
            "trained": list(parameter.trained),
            "trusted": list(interval),
            "on_axis": on_axis,
        }
    return {
        "bins": _counts(verdict.grades),
        "ranges": ranges,
        "missed_variations": [name for name, met in verdict.passed.items() if not met],
        "noisy_variations": verdict.noisy,
    }


def of_check(verdict: Verdict) -> Entry:
    check, errors = verdict.check, verdict.errors
    calibration = Calibration.of(check, verdict.populated)
    band = np.where(verdict.populated, check.relative(check.band), np.nan)
    names, shared = np.array(check.names), errors[~check.independent]
    return {
        **_accuracy(errors, verdict.tolerance),
        "worst_inner_error": _number(_worst(errors[~check.extreme])),
        "same_events": _accuracy(shared, verdict.tolerance) if len(shared) else None,
        "calibration": calibration
        and {**dataclasses.asdict(calibration), "finding": calibration.finding},
        "variations": {
            name: _variation(verdict, name, names == name, band)
            for name in dict.fromkeys(check.names)
        },
    }


def _accuracy(errors: Array, tolerance: float) -> Entry:
    tested = errors[np.isfinite(errors)]
    return {
        "within_tolerance": _number(np.mean(tested <= tolerance)) if tested.size else None,
        "median_error": _median(errors),
        "worst_error": _number(_worst(errors)),
    }


def _variation(verdict: Verdict, name: str, rows: Mask, band: Array) -> Entry:
    check, couplings = verdict.check, verdict.check.couplings
    point = {one.key: couplings.points[name].get(one.name) for one in couplings.parameters.values()}
    per_bin = _worst(verdict.errors[rows], axis=0)
    tested = np.isfinite(per_bin)
    pulls = check.normalised_residuals[rows & check.independent][:, tested]
    pulls = pulls[np.isfinite(pulls)]
    return {
        # A plain parameter's name is the user's, and could be any of the keys below.
        **{key: value for key, value in point.items() if key not in couplings.plain},
        "parameters": point,
        "extreme": bool(check.extreme[rows].any()),
        "median_error": _median(verdict.errors[rows]),
        "worst_error": _number(_worst(per_bin)),
        "worst_bin": check.bins.name(int(np.nanargmax(per_bin))) if tested.any() else None,
        "median_band": _median(band[rows]),
        "missed_bins": int(verdict.misses[rows].any(axis=0).sum()),
        "chi2_per_bin": _number(np.mean(pulls**2)) if pulls.size else None,
    }


def of_histograms(verdict: Verdict) -> dict[str, Entry]:
    check = verdict.check
    # An independent truth's noise would drown the weights' interpolation error, so it counts only
    # where nothing else tests that direction.
    moves_plain = np.array([bool(check.couplings.variations[name].plain) for name in check.names])
    shared = verdict.inner & ~check.independent
    inner = shared | verdict.inner & moves_plain if shared.any() else verdict.inner
    errors = _worst(np.abs(check.deviation[inner]), axis=0)
    stated = _worst(check.relative(np.hypot(check.stated_error, check.truth_error))[inner], 0)
    return {
        observable.path: {
            "title": str(observable.annotations.get("Title", "")),
            "bins": _counts(verdict.grades[where]),
            "worst_error": _number(_worst(errors[where][verdict.populated[where]])),
            "grades": [GRADES[grade] for grade in verdict.grades[where]],
            "errors": list(map(_number, errors[where])),
            "stated_errors": list(map(_number, stated[where])),
        }
        for observable, where in zip(
            check.bins.observables, check.bins.slices.values(), strict=True
        )
    }


def _number(value: Any) -> float | None:
    return float(f"{value:.4g}") if np.isfinite(value) else None


def _worst(errors: Array, axis: int | None = None) -> Any:
    return np.fmax.reduce(errors, axis=axis, initial=np.nan)


def _median(values: Array) -> float | None:
    known = values[np.isfinite(values)]
    return _number(np.median(known)) if known.size else None


def _counts(grades: Indices) -> dict[str, int]:
    return dict(zip(GRADES, np.bincount(grades, minlength=len(GRADES)).tolist(), strict=True))
