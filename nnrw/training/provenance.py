"""Where a model's ratios came from, and what its user should know about them."""

from typing import Any

import numpy as np

from nnrw.histograms.jobs import event_count
from nnrw.inputs.couplings import Couplings
from nnrw.model.bins import Bins
from nnrw.ratios.noise import has_jackknife
from nnrw.ratios.ratios import Ratios
from nnrw.runs.run import Run


def provenance_of(ratios: Ratios) -> dict[str, Any]:
    """Record where the ratios came from, and what was left out."""
    tallies = ratios.runs[0].tallies
    return {
        "runs": list(map(_summary, ratios.runs)),
        "skipped": ratios.skipped,
        "grow_with_events": [path for path in ratios.histograms if tallies[path].grows_with_events],
    }


def _summary(run: Run) -> dict[str, Any]:
    events = event_count(run.events)
    fallback = "modelled" if run.couplings.variations else "sumW2"
    return {
        "name": run.name,
        "jobs": run.jobs,
        "effective_jobs": run.effective_jobs,
        "events": round(events) if np.isfinite(events) else None,
        "covariance": "jackknife" if has_jackknife(run) else fallback,
    }


def training_notes(bins: Bins, couplings: Couplings, provenance: dict[str, Any]) -> list[str]:
    """Return what a user should know about a model of these bins."""
    notes = bins.report()
    skipped = provenance["skipped"]
    for reason in dict.fromkeys(skipped.values()):
        paths = [path for path in skipped if skipped[path] == reason]
        more = f" and {len(paths) - 1} more (`nnrw info` lists them)" if len(paths) > 1 else ""
        notes.append(f"skipped {paths[0]}{more}: {reason}")
    notes += [
        f"{run['name']} has too few jobs of like size to measure the covariance between "
        "variations, so it is modelled from the sums of squared weights, on the wide side for "
        "weighted events and profiles; 8 or more jobs give it directly"
        for run in provenance["runs"]
        if run["covariance"] == "modelled"
    ]
    if couplings.is_cut_off:
        notes.append(
            f"the run reweighted only emissions above {couplings.shower.reweight_cutoff:g} GeV², "
            "so it gives cut-off variations, not runs at another coupling"
        )
    return notes
