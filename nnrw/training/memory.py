"""How much memory training will take, so that too much is refused before it starts."""

from nnrw.base.errors import NnrwError
from nnrw.networks.priors import design_size
from nnrw.ratios.noise import has_jackknife
from nnrw.ratios.ratios import MAX_MATCHED_STREAMS, Ratios
from nnrw.ratios.weight_variance import MAX_LANDMARKS
from nnrw.training.chunks import USUAL_BINS

MAX_BYTES = 2_700_000_000
"""What is left of 4 GB beside Python and torch."""
MAX_MODEL_BYTES = 1_800_000_000
"""Of one model's networks, which leaves room in 4 GB for the largest batch of predictions."""
CHUNK_VALUES = 3_000_000
"""Bins times units times replicas (or priors) solved at a time, which bounds the working memory."""
SIMILARITY_AXES = 64
"""In how many directions the default recipe compares bins, each with its own prior draws."""
REFERENCE_POINTS = 250
"""About as many as the replicas are matched at."""


def check_default_memory(ratios: Ratios, replicas: int, models: int = 1, more: int = 0) -> None:
    """Refuse if this many default models, with their runs and `more` bytes, don't fit."""
    variations = len(ratios.sources)
    priors, units = design_size(ratios.inputs)
    weights = 4 * (units + variations * ratios.are_plain_runs) * (1 + replicas) * _bins(ratios)
    # A matrix for each prior, and those of the one that is being factorised.
    solver = 8 * (priors + 10) * variations**2
    largest = max(len(bins.nominal) for bins in ratios.histograms.values())
    per_bin = units * max(replicas, priors)
    chunk = min(max(largest, USUAL_BINS), max(1, CHUNK_VALUES // per_bin))
    solver += 4 * 8 * chunk * per_bin
    if sum(ratios.streams) <= MAX_MATCHED_STREAMS:
        solver += 8 * (3 * priors + 2 * chunk) * REFERENCE_POINTS * variations
    draws = 5 * 8 * min(variations, SIMILARITY_AXES) * units * replicas
    smearing = 5 * 8 * largest * (1 + variations) * replicas
    if not all(map(has_jackknife, ratios.runs)):
        smearing += 8 * largest * variations * min(variations, MAX_LANDMARKS)
    need = _input_bytes(ratios, replicas) + models * weights + solver + draws + smearing + more
    _check(ratios, replicas, "of memory", need, MAX_BYTES)
    _check(ratios, replicas, "as a model", weights, MAX_MODEL_BYTES)


def check_paper_memory(ratios: Ratios, replicas: int, inputs: int | None, models: int = 1) -> None:
    """Refuse if the paper's networks for this many models, trained together, don't fit."""
    inputs = min(inputs or len(ratios.couplings.mu2), len(ratios.couplings.mu2))
    inputs += len(ratios.inputs.units)
    parameters = (inputs + 2) * (inputs // 4) + 1
    # Adam's state, the best try and the result; the targets, their draws and their masks.
    per_network = 56 * parameters + 64 * len(ratios.sources)
    need = _input_bytes(ratios, replicas) + models * replicas * _bins(ratios) * per_network
    _check(ratios, replicas, "of memory", need, MAX_BYTES)


def run_bytes(ratios: Ratios) -> int:
    """Return the size of the runs' sums."""
    tallies = [tally for run in ratios.runs for tally in run.tallies.values()]
    # A weight that all bins or streams share is a view, with a stride of 0.
    return sum(t.total.nbytes + t.weight.nbytes * all(t.weight.strides) for t in tallies)


def _bins(ratios: Ratios) -> int:
    return sum(len(bins.nominal) for bins in ratios.histograms.values())


def _input_bytes(ratios: Ratios, replicas: int) -> int:
    """Count the runs, and three copies of the ratios and of the nominal's noise."""
    return run_bytes(ratios) + 3 * 8 * _bins(ratios) * (len(ratios.sources) + replicas)


def _check(ratios: Ratios, replicas: int, use: str, need: int, limit: int) -> None:
    if need > limit:
        raise NnrwError(
            f"{ratios.runs[0].name}: {_bins(ratios):,} bins with {len(ratios.sources):,} "
            f"variations and {replicas:,} replicas would take {need / 1e9:.2f} GB {use}, and the "
            f"limit is {limit / 1e9:g}; ask for less with --select or --replicas"
        )
