"""Which variations and histograms a set of runs gives to train on."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import event_count
from nnrw.inputs.couplings import Couplings, Shower, Variation
from nnrw.inputs.relating import as_variations, joined_plain
from nnrw.inputs.run_setup import SetupLedger
from nnrw.runs.coupling_checks import check_parameters
from nnrw.runs.job_records import add_seeds
from nnrw.runs.run import Run

SAME_CURVE = 1e-7


class Source(NamedTuple):
    """Where a variation's histograms are. Stream 0 is that run's own nominal."""

    run: int
    stream: int


def combine_runs(runs: Sequence[Run]) -> tuple[Couplings, dict[str, Source]]:
    """Express every usable stream of every run as a variation of the first run's nominal."""
    plain = joined_plain([(run.name, run.couplings) for run in runs])
    nominal = dataclasses.replace(runs[0].couplings, plain=plain)
    variations: dict[str, Variation] = {}
    sources: dict[str, Source] = {}
    setups = SetupLedger()
    seeds: dict[str, str] = {}
    for number, run in enumerate(runs):
        setups.admit(run.name, run.couplings.setup.without(plain))
        check_parameters(run.name, run.couplings)
        related = as_variations(nominal, run.couplings, run.name)
        own = related.pop("")
        label = Path(run.name).resolve().name
        label += f" ({number})" if label in variations else ""
        if number:
            _check_is_new(run, runs[:number], own)
            variations[label], sources[label] = own, Source(number, 0)
        add_seeds(seeds, run.seeds)
        seen = {_plain_key(own): [own.q_acc]}
        for stream, (name, variation) in enumerate(related.items(), start=1):
            curves = seen.setdefault(_plain_key(variation), [])
            if name in run.unusable:
                logging.getLogger("nnrw").warning("%r is left out: %s", name, run.unusable[name])
            # A second name for one point, or for the nominal, holds nothing new.
            elif not curves or np.abs(curves - variation.q_acc).max(axis=1).min() > SAME_CURVE:
                curves.append(variation.q_acc)
                key = f"{label}/{name}" if number else name
                variations[key], sources[key] = variation, Source(number, stream)
    shower = nominal.shower
    if len(runs) > 1:
        of_runs = (variations[name] for name, source in sources.items() if not source.stream)
        shower = shower.unlimited if any(map(moves_coupling, of_runs)) else _as_reweighted(runs)
    combined = dataclasses.replace(
        nominal, shower=shower, variations=variations, setup=setups.setup
    )
    return combined, sources


def moves_coupling(variation: Variation) -> bool:
    return bool(np.abs(variation.q_acc - 1).max() >= SAME_CURVE)


def _as_reweighted(runs: Sequence[Run]) -> Shower:
    """Return the nominal's shower, with the limits of the weights that reach furthest."""
    shower = runs[0].couplings.shower
    weighted = [run.couplings.shower for run in runs if run.couplings.variations]
    best = min(weighted, key=lambda one: one.reweight_cutoff, default=shower.unlimited)
    return dataclasses.replace(
        shower, reweight_cutoff=best.reweight_cutoff, max_change=best.max_change
    )


def _plain_key(variation: Variation) -> frozenset[tuple[str, float]]:
    return frozenset(variation.plain.items())


def _check_is_new(run: Run, earlier: Sequence[Run], own: Variation) -> None:
    if not own.plain and not moves_coupling(own):
        raise NnrwError(
            f"{run.name}: has the same coupling as the nominal, {earlier[0].name}, and moves no "
            "other parameter; to add its events, put the YODA files in one folder"
        )
    for other in earlier:
        shared = [path for path in run.tallies if path in other.tallies]
        values = [(run.tallies[path].value[0], other.tallies[path].value[0]) for path in shared]
        if values and all(np.array_equal(a, b, equal_nan=True) for a, b in values):
            raise NnrwError(f"{run.name}: has the same histograms as {other.name}")


def common_paths(runs: Sequence[Run]) -> tuple[list[str], dict[str, str]]:
    """Return the first run's paths that can be modelled, and the reason for each other path."""
    first = runs[0]
    skipped = dict(first.skipped)
    for run in runs[1:]:
        for path, tally in first.tallies.items():
            if path in run.skipped:
                skipped[path] = f"in {run.name}, {run.skipped[path]}"
                continue
            if path not in run.tallies:
                raise NnrwError(
                    f"{run.name}: lacks {path}, which {first.name} has; "
                    "choose the histograms that they share with --select"
                )
            if not run.tallies[path].observable.binning.matches(tally.observable.binning):
                raise NnrwError(f"{run.name}: {path} has other bins than in {first.name}")
            counted = all(event_count(one.events) > 0 for one in (first, run))
            if tally.grows_with_events and not counted:
                skipped[path] = "it is not normalised, and the runs don't record their event counts"
    return [path for path in first.tallies if path not in skipped], skipped
