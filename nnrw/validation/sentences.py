"""A validation's verdict in a few sentences, from its summary."""

from collections.abc import Iterator, Sequence

from nnrw.base.strings import abridged
from nnrw.validation.modes import MODES
from nnrw.validation.summary import Entry
from nnrw.validation.verdict import WIDE_BAND

LISTED = 3
"""Variations that a sentence names."""
DOUBTFUL_BINS = {
    "missed": "missed a held-out truth",
    "low_statistics": "with too few events",
    "empty": "empty or NaN",
}


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    if 0.99 < share < 1:  # never round up to all
        return f"{int(1000 * share) / 10:g}%"
    return f"{100 * share:.0f}%" if share >= 0.1 else f"{max(100 * share, 1e-4):.2g}%"


def headline(summary: Entry) -> Iterator[str]:
    """Yield the verdict on the bins, the ranges, the variations and each check."""
    bins, checks = summary["bins"], summary["checks"]
    doubts = [f"{bins[grade]} {text}" for grade, text in DOUBTFUL_BINS.items() if bins[grade]]
    yield "; ".join([f"{bins['trusted']} of {sum(bins.values())} bins can be trusted", *doubts])
    yield from map(_range, summary["ranges"].values())
    if names := summary["missed_variations"]:
        yield f"Predictions miss at {_some(names)}"
    if names := summary["noisy_variations"]:
        yield (
            f"Weakly tested: the held-out band exceeds {WIDE_BAND:.0%} in many bins at "
            f"{_some(names)} (too few events, or too far from other training points)"
        )
    for mode, check in checks.items():
        yield f"{MODES[mode].title}: {_check(check, summary['tolerance'])}"
    if bins["trusted"] + bins["missed"] and not any(c["calibration"] for c in checks.values()):
        yield "The band is untested: that takes split jobs (2 or more), or a separate run"


def _range(found: Entry) -> str:
    low, high = found["trusted"]
    span = f"from {low:g} to {high:g}" if low < high else "only at the nominal"
    if low < high and not found["on_axis"]:
        span += ", at points that move other parameters too"
    trained = "{:g} to {:g}".format(*found["trained"])
    return f"{found['label']}: confirmed {span} (trained on {trained})"


def _some(names: Sequence[str]) -> str:
    """A run that is named stands for its weights, which are called RUN/WEIGHT."""
    names = [name for name in names if "/" not in name or name.partition("/")[0] not in names]
    return abridged(names, LISTED)


def _check(check: Entry, tolerance: float) -> str:
    findings = []
    band = check["calibration"]
    if (errors := check["same_events"]) and errors["worst_error"] is not None:
        findings.append(
            f"{percent(errors['within_tolerance'])} of {'weights' if band else 'predictions'} are "
            f"within {percent(tolerance)} (median error {percent(errors['median_error'])}, "
            f"worst {percent(errors['worst_error'])})"
        )
    if band:
        findings.append(
            f"the band covers {100 * band['inside']:.0f} ± {100 * band['inside_error']:.0f}% of "
            f"independent truths, and is {band['finding']}"
        )
    return "; ".join(findings) or "no bin has enough events"
