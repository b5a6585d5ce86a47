"""The paper's recipe on a stated part of its study. Trained networks are kept and reused."""

import hashlib
import time
from dataclasses import dataclass, replace

import numpy as np

from nnrw.model.bins import Status
from nnrw.model.model import Model
from nnrw.networks.networks import PaperNetworks
from nnrw.networks.perceptrons import Perceptrons
from nnrw.networks.replicas import standard_draws
from nnrw.training.nominal_bins import bins_of
from nnrw.training.options import TrainingOptions
from nnrw.training.paper_recipe import fit_targets

THRUST_BINS = (0.585, 0.635, 0.885, 0.965, 0.975, 0.985, 0.995)
"""A thrust value in each bin of figure 10."""
SHOWN_BINS = (1, 6, 9, 14)
"""A low and a high bin of t_lead, then N_em = 1 and 6: the four of figures 7 and 8."""


@dataclass(frozen=True)
class Part:
    """The toy bins that get networks, and the (alphas_mz, scale) left out in turn. None is all."""

    bins: tuple[int, ...] | None = None
    points: tuple[tuple[float, float], ...] | None = None


@dataclass(frozen=True)
class Extent:
    """How much of the study the paper's recipe runs."""

    one_parameter: Part = Part()
    fewer_inputs: Part = Part()
    grid: Part = Part()
    events: int = 10**6
    trainings: int = 10
    thrust_replicas: int = 20
    max_steps: int = 10**6


_SCALES = tuple((0.118, s) for s in (0.25, 0.5, 2.0, 4.0))
_SUBSET = (
    Part(),
    Part(SHOWN_BINS, (*_SCALES, *((a, 1.0) for a in (0.108, 0.112, 0.122, 0.124)))),
    Part((1, 9), tuple((a, s) for a in (0.108, 0.116, 0.120, 0.124) for s in (0.25, 0.5, 4.0))),
)
EXTENTS = {
    "quick": Extent(*_SUBSET, events=10**5, trainings=2, thrust_replicas=4, max_steps=5000),
    "subset": Extent(*_SUBSET),
    "full": Extent(),
}


@dataclass(frozen=True)
class Trained:
    models: list[Model]
    report: str
    cpu_seconds: float


def left_out(ratios, points):
    """Return the names of the variations at these (alphas_mz, scale), or all."""
    return [
        name
        for name, variation in ratios.couplings.variations.items()
        if points is None or (variation.alphas_mz, variation.scale) in points
    ]


def train(cache, ratios, folds, bins, replicas, max_steps, inputs=60, smeared=False):
    """Train one batch with seed 1, or load it if `cache` has one of the same data and settings."""
    ratio = np.concatenate([histogram.ratio for histogram in ratios.histograms.values()])
    trained = np.isfinite(ratio).all(axis=1)
    if bins is not None:
        trained &= np.isin(np.arange(len(ratio)), bins)
    settings = repr((folds, replicas, max_steps, inputs, smeared)).encode()
    data = ratio[trained].round(7).tobytes() + ratios.couplings.q_acc.round(7).tobytes()
    path = cache / f"{hashlib.sha256(settings + data).hexdigest()[:16]}.npz"
    if not path.exists():
        start = time.process_time()
        rng = np.random.default_rng(1)
        shape = len(folds), replicas, *ratio[trained].shape
        targets = np.broadcast_to(ratio[trained], shape)
        if smeared:  # moments are matched over all folds, as each may have only one replica
            errors = np.concatenate([ratios.errors(name) for name in ratios.histograms])[trained]
            draws = standard_draws(rng, (*errors.shape, 1), len(folds) * replicas)
            targets = targets + np.nan_to_num(errors) * np.moveaxis(draws, -1, 0).reshape(shape)
        options = TrainingOptions("paper", inputs=inputs, max_steps=max_steps)
        networks, report = fit_targets(ratios, folds, targets, rng, options)
        parts = [one.to_arrays() for one in networks]
        arrays = {name: np.stack([part[name] for part in parts]) for name in parts[0]}
        cache.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft.npz")
        np.savez(draft, report=str(report), cpu_seconds=time.process_time() - start, **arrays)
        draft.replace(path)
    with np.load(path) as file:
        arrays = dict(file)
    report, cpu_seconds = str(arrays.pop("report")), float(arrays.pop("cpu_seconds"))
    parts = [{name: array[fold] for name, array in arrays.items()} for fold in range(len(folds))]
    networks = [
        PaperNetworks(part["sampling"], Perceptrons.from_arrays(part, "relu"), replicas)
        for part in parts
    ]
    # Only some bins have networks, so a histogram can't be normalised again.
    some = bins_of(ratios)
    some = replace(some, status=np.where(trained, some.status, Status.EMPTY), area=0 * some.area)
    models = [Model(some, ratios.couplings, one, {}) for one in networks]
    return Trained(models, report, cpu_seconds)


def leave_one_out(cache, ratios, part, extent, inputs=60):
    """Section 4: no smearing, and a fresh set of trainings for each left-out variation."""
    folds = [[name] for name in left_out(ratios, part.points)]
    return train(cache, ratios, folds, part.bins, extent.trainings, extent.max_steps, inputs)


def thrust_bins(ratios):
    """Return the index of each of figure 10's bins."""
    (histogram,) = ratios.histograms.values()
    return (np.searchsorted(histogram.observable.binning.edges[0], THRUST_BINS) - 1).tolist()


def thrust(cache, ratios, omissions, extent):
    """Section 5, one smeared network a pass: on all of table 1, then on each random omission."""
    folds = [[]] * len(omissions) + omissions
    return train(cache, ratios, folds, thrust_bins(ratios), 1, extent.max_steps, smeared=True)
