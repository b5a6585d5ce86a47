"""From run folders to a model."""

import logging
from dataclasses import replace
from typing import Any

from nnrw.base.errors import NnrwError
from nnrw.base.strings import Strings
from nnrw.inputs.smoothing import smoothed
from nnrw.model.model import Model
from nnrw.networks.networks import Networks
from nnrw.ratios.ratios import Ratios, Smearing
from nnrw.runs.run_folder import Runs, read_runs
from nnrw.training.default_recipe import default_networks
from nnrw.training.device import check_device
from nnrw.training.memory import check_default_memory, check_paper_memory
from nnrw.training.nominal_bins import bins_of
from nnrw.training.options import DEFAULTS, TrainingOptions
from nnrw.training.provenance import provenance_of, training_notes

MIN_VARIATIONS = 2


def read_ratios(runs: Runs, select: Strings = ()) -> Ratios:
    """Form the ratios of a run, or of separate runs of which the first is the nominal."""
    if not (runs := read_runs(runs, select)):
        raise NnrwError("give at least one run")
    return Ratios.of(runs)


def train(runs: Runs, *, select: Strings = (), **options: Any) -> Model:
    """Train every bin of a run, or of separate runs of which the first is the nominal.

    `select` holds regular expressions, of which a histogram's path must contain one. `options` are
    `recipe`, `replicas`, `seed` and `device`, and for the paper's recipe `inputs` and `max_steps`.
    """
    chosen = TrainingOptions(**options)
    model = train_on(read_ratios(runs, select), chosen)
    for note in training_notes(model.bins, model.couplings, model.provenance):
        logging.getLogger("nnrw").warning("%s", note)
    return model


def train_on(ratios: Ratios, options: TrainingOptions = DEFAULTS) -> Model:
    """Train on ratios that are already formed."""
    name = ratios.runs[0].name
    if len(ratios.sources) < MIN_VARIATIONS:
        raise NnrwError(
            f"{name}: has {len(ratios.sources)} distinct variations, and learning takes at least "
            f"{MIN_VARIATIONS}; add on-the-fly variations, or give separate runs after the nominal"
        )
    if not ratios.histograms:
        raise NnrwError("{}: {} is skipped: {}".format(name, *next(iter(ratios.skipped.items()))))
    if options.recipe == "paper":
        check_paper_memory(ratios, options.replicas, options.inputs)
    else:
        ratios = replace(ratios, couplings=smoothed(ratios.couplings))
        check_default_memory(ratios, options.replicas)
    bins = bins_of(ratios, options)
    if not bins.trained.any():
        raise NnrwError(f"{name}: every bin is empty or NaN")

    networks: Networks
    if options.recipe == "paper":
        from nnrw.training.paper_recipe import paper_networks  # torch is slow to import

        check_device(options.device)
        (networks,) = paper_networks(ratios, [()], bins.trained, options)
        run_ratios = None
    else:
        networks = default_networks(ratios, bins.trained, options)
        run_ratios = Smearing(ratios, options.replicas, options.seed).ratios_of_runs()
    provenance = {"seed": options.seed, **provenance_of(ratios)}
    return Model(bins, ratios.couplings, networks, provenance, run_ratios, ratios.inputs.units)
