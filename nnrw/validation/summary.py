"""A validation in numbers, as `summary.json` has them, and in a few sentences."""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np

from nnrw import __version__
from nnrw.base.arrays import Array, Indices, Mask
from nnrw.inputs.parameters import find_parameter
from nnrw.validation.checks import Check
from nnrw.validation.modes import MODES
from nnrw.validation.verdict import WIDE_BAND, Calibration, Grade, Verdict

if TYPE_CHECKING:
    from nnrw.validation.results import Validation

FORMAT = 1
PARAMETERS = {"alphas_mz": "alphaS(mZ)", "scale": "scale factor"}
GRADES = [grade.name.lower() for grade in Grade]

Entry = dict[str, Any]


def summarise(validation: "Validation") -> Entry:
    """Errors are shares of the truth, and None stands for what could not be measured."""
    verdict, model = validation.verdict, validation.model
    ranges = {
        name: {
            "trained": list(find_parameter(model.parameters, name).trained),
            "trusted": list(verdict.trusted_range(name, other)),
        }
        for name, other in zip(PARAMETERS, reversed(PARAMETERS), strict=True)
        if find_parameter(model.parameters, name).is_varied
    }
    return {
        "format": FORMAT,
        "nnrw": __version__,
        "runs": [run.name for run in validation.ratios.runs],
        "energy": model.couplings.setup.energy,
        "level": model.couplings.setup.level,
        "training": dataclasses.asdict(validation.training),
        "tolerance": validation.tolerance,
        "bins": _counts(verdict.grades),
        "ranges": ranges,
        "missed_variations": [name for name, met in verdict.passed.items() if not met],
        "noisy_variations": verdict.noisy,
        "checks": {
            mode: _check(Verdict(check, model.couplings, validation.tolerance))
            for mode, check in validation.checks.items()
        },
        "histograms": _histograms(verdict),
        "notes": validation.notes,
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


def _relative(check: Check, errors: Array) -> Array:
    return errors / np.where(check.truth == 0, np.nan, np.abs(check.truth))


def _check(verdict: Verdict) -> Entry:
    check, errors = verdict.check, verdict.errors
    calibration = Calibration.of(check, verdict.populated)
    band = np.where(verdict.populated, _relative(check, check.band), np.nan)
    names = np.array(check.names)
    tested = errors[np.isfinite(errors)]
    return {
        "within_tolerance": _number(np.mean(tested <= verdict.tolerance)) if tested.size else None,
        "median_error": _median(errors),
        "worst_error": _number(_worst(errors)),
        "worst_inner_error": _number(_worst(errors[~check.extreme])),
        "calibration": calibration
        and {**dataclasses.asdict(calibration), "finding": calibration.finding},
        "variations": {
            name: _variation(verdict, name, names == name, band)
            for name in dict.fromkeys(check.names)
        },
    }


def _variation(verdict: Verdict, name: str, rows: Mask, band: Array) -> Entry:
    check, point = verdict.check, verdict.check.couplings.variations[name]
    per_bin = _worst(verdict.errors[rows], axis=0)
    tested = np.isfinite(per_bin)
    pulls = check.sigmas[rows & check.independent][:, tested]
    pulls = pulls[np.isfinite(pulls)]
    return {
        "alphas_mz": point.alphas_mz,
        "scale": point.scale,
        "extreme": bool(check.extreme[rows].any()),
        "median_error": _median(verdict.errors[rows]),
        "worst_error": _number(_worst(per_bin)),
        "worst_bin": check.bins.name(int(np.nanargmax(per_bin))) if tested.any() else None,
        "median_band": _median(band[rows]),
        "missed_bins": int(verdict.misses[rows].any(axis=0).sum()),
        "chi2_per_bin": _number(np.mean(pulls**2)) if pulls.size else None,
    }


def _histograms(verdict: Verdict) -> dict[str, Entry]:
    check = verdict.check
    # An independent truth's noise would drown the interpolation error.
    shared = verdict.inner & ~check.independent
    inner = shared if shared.any() else verdict.inner
    errors = _worst(np.abs(check.deviation[inner]), axis=0)
    stated = _worst(_relative(check, np.hypot(check.stated_error, check.truth_error))[inner], 0)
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


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    if 0.99 < share < 1:  # never round up to all
        return f"{int(1000 * share) / 10:g}%"
    return f"{100 * share:.0f}%" if share >= 0.1 else f"{max(100 * share, 1e-4):.2g}%"


def headline(summary: Entry) -> list[str]:
    """Return the verdict: on the bins, the ranges, the accuracy and the band."""
    bins = summary["bins"]
    others = [
        f"{bins[grade]} {text}"
        for grade, text in (
            ("missed", "missed a held-out truth"),
            ("low_statistics", "with too few events"),
            ("empty", "empty or NaN"),
        )
        if bins[grade]
    ]
    lines = ["; ".join([f"{bins['trusted']} of {sum(bins.values())} bins can be trusted", *others])]
    for name, found in summary["ranges"].items():
        low, high = found["trusted"]
        span = f"from {low:g} to {high:g}" if low < high else "only at the nominal"
        trained = "{:g} to {:g}".format(*found["trained"])
        lines.append(f"{PARAMETERS[name]}: confirmed {span} (trained on {trained})")
    for kind, text in (
        ("missed", "Predictions miss"),
        ("noisy", f"Too few events: the band exceeds {WIDE_BAND:.0%} in many bins"),
    ):
        if names := summary[f"{kind}_variations"]:
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            lines.append(f"{text} at {', '.join(names[:3])}{more}")
    calibrated = False
    for mode, check in summary["checks"].items():
        if band := check["calibration"]:
            calibrated = True
            found = (
                f"{100 * band['inside']:.0f} ± {100 * band['inside_error']:.0f}% of independent "
                f"truths are inside the band, which is {band['finding']}"
            )
        elif check["worst_error"] is None:
            found = "no bin has enough events"
        else:
            found = (
                f"{percent(check['within_tolerance'])} of predictions are within "
                f"{percent(summary['tolerance'])} (median error {percent(check['median_error'])}, "
                f"worst {percent(check['worst_error'])})"
            )
        lines.append(f"{MODES[mode].title}: {found}")
    if not calibrated and bins["trusted"] + bins["missed"]:
        lines.append("The band is untested: that takes split jobs (2 or more), or a separate run")
    return lines
