"""From run folders to a model."""

import logging
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.base.strings import Strings
from nnrw.histograms.selection import Selection
from nnrw.inputs.couplings import Couplings
from nnrw.model.bins import Bins, Status
from nnrw.model.model import Model
from nnrw.networks.networks import RECIPES, Networks
from nnrw.ratios.noise import has_jackknife
from nnrw.ratios.ratios import Ratios, Smearing
from nnrw.runs.run import Run
from nnrw.runs.run_folder import read_runs
from nnrw.training.memory import check_default_memory, check_paper_memory

MIN_VARIATIONS = 2
MAX_REPLICAS = 1000

RunLike = PathLike | Run


def as_list(runs: RunLike | Sequence[RunLike]) -> Sequence[RunLike]:
    return [runs] if isinstance(runs, str | os.PathLike | Run) else runs


def selected_runs(runs: RunLike | Sequence[RunLike], select: Strings = ()) -> list[Run]:
    """Read the folders among `runs`, and cut all of them to the chosen histograms."""
    selection = Selection(select)
    read = (
        [run] if isinstance(run, Run) else read_runs([run], selection.patterns)
        for run in as_list(runs)
    )
    return [run.selected(selection) for some in read for run in some]


def read_ratios(runs: RunLike | Sequence[RunLike], select: Strings = ()) -> Ratios:
    """Form the ratios of a run, or of separate runs of which the first is the nominal."""
    if not (runs := selected_runs(runs, select)):
        raise NnrwError("give at least one run")
    return Ratios.of(runs)


def train(
    runs: RunLike | Sequence[RunLike],
    *,
    select: Strings = (),
    recipe: str = "default",
    replicas: int = 20,
    seed: int = 1,
    device: str = "cpu",
    inputs: int | None = None,
    max_steps: int | None = None,
) -> Model:
    """Train every bin of a run, or of separate runs of which the first is the nominal.

    `select` holds regular expressions, of which a histogram's path must contain one. `inputs` and
    `max_steps` belong to `recipe="paper"`.
    """
    ratios = read_ratios(runs, select)
    model = train_on(ratios, recipe, replicas, seed, device, inputs, max_steps)
    for note in training_notes(model.bins, model.couplings, model.provenance):
        logging.getLogger("nnrw").warning("%s", note)
    return model


def train_on(
    ratios: Ratios,
    recipe: str = "default",
    replicas: int = 20,
    seed: int = 1,
    device: str = "cpu",
    inputs: int | None = None,
    max_steps: int | None = None,
) -> Model:
    """Train on ratios that are already formed."""
    if recipe not in RECIPES:
        raise NnrwError(f"the recipe is {' or '.join(RECIPES)}, not {recipe!r}")
    if recipe != "paper" and (inputs or max_steps):
        raise NnrwError("the number of inputs and the step cap belong to the paper's recipe")
    if not 2 <= replicas <= MAX_REPLICAS:
        raise NnrwError(f"the number of replicas must be from 2 to {MAX_REPLICAS}, not {replicas}")
    name = ratios.runs[0].name
    if len(ratios.sources) < MIN_VARIATIONS:
        raise NnrwError(
            f"{name}: has {len(ratios.sources)} distinct variations, and learning takes at least "
            f"{MIN_VARIATIONS}; add on-the-fly variations, or give separate runs after the nominal"
        )
    if not ratios.histograms:
        raise NnrwError("{}: {} is skipped: {}".format(name, *next(iter(ratios.skipped.items()))))
    if recipe == "paper":
        check_paper_memory(ratios, replicas, inputs)
    else:
        check_default_memory(ratios, replicas)
    bins = bins_of(ratios, replicas, seed)
    trained = bins.trained
    if not trained.any():
        raise NnrwError(f"{name}: every bin is empty or NaN")

    # torch is slow to import, so bad input is refused first.
    from nnrw.training.default_recipe import default_networks
    from nnrw.training.device import check_device
    from nnrw.training.paper_recipe import paper_networks

    check_device(device)
    networks: Networks
    if recipe == "paper":
        options = replicas, seed, device, inputs, max_steps
        (networks,), _ = paper_networks(ratios, [()], trained, *options)
        run_ratios = None
    else:
        networks = default_networks(ratios, trained, replicas, seed, device)
        run_ratios = Smearing(ratios, replicas, seed).ratios_of_runs()
    provenance = {"seed": seed, **provenance_of(ratios)}
    return Model(bins, ratios.couplings, networks, provenance, run_ratios)


def bins_of(ratios: Ratios, replicas: int = 20, seed: int = 1) -> Bins:
    """Lay all the bins side by side, and judge each."""
    histograms = ratios.histograms.values()
    nominal, stats, entries, area, ratio = (
        np.concatenate([getattr(bins, name) for bins in histograms])
        for name in ("nominal", "stats", "entries", "area", "ratio")
    )
    known = np.isfinite(nominal) & np.isfinite(ratio).all(axis=1)
    status = np.select(
        [nominal == 0, ~known, (nominal < 0) | (ratio <= 0).any(axis=1)],
        [Status.EMPTY, Status.NAN, Status.NEGATIVE],
    ).astype(np.int8)
    nominal = np.where(status == Status.NAN, np.nan, nominal)
    noise = np.concatenate(list(map(Smearing(ratios, replicas, seed).nominal, ratios.histograms)))
    stats = np.where(stats == 0, noise.std(axis=1, ddof=1), stats)  # the files gave no error
    observables = [bins.observable for bins in histograms]
    return Bins(observables, nominal, stats, entries, area, status, noise.astype(np.float32))


def provenance_of(ratios: Ratios) -> dict[str, Any]:
    """Record where the ratios came from, and what was left out."""
    tallies = ratios.runs[0].tallies
    return {
        "runs": list(map(_summary, ratios.runs)),
        "skipped": ratios.skipped,
        "grow_with_events": [path for path in ratios.histograms if tallies[path].grows_with_events],
    }


def _summary(run: Run) -> dict[str, Any]:
    counted = run.events is not None and np.isfinite(run.events.entries)
    fallback = "modelled" if run.couplings.variations else "sumW2"
    return {
        "name": run.name,
        "jobs": run.jobs,
        "effective_jobs": run.effective_jobs,
        "events": round(run.events.entries) if counted and run.events else None,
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
