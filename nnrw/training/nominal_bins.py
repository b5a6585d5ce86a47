"""The nominal's bins as a model holds them."""

import numpy as np

from nnrw.model.bins import Bins, Status
from nnrw.ratios.ratios import Ratios, Smearing
from nnrw.training.options import DEFAULTS, TrainingOptions


def bins_of(ratios: Ratios, options: TrainingOptions = DEFAULTS) -> Bins:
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
    smearing = Smearing(ratios, options.replicas, options.seed, options.recipe == "default")
    noise = np.concatenate(list(map(smearing.nominal, ratios.histograms)))
    stats = np.where(stats == 0, noise.std(axis=1, ddof=1), stats)  # the files gave no error
    observables = [bins.observable for bins in histograms]
    return Bins(observables, nominal, stats, entries, area, status, noise.astype(np.float32))
