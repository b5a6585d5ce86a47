"""What a model's replicas say of its noise, and what they leave out."""

from dataclasses import dataclass

import numpy as np

from nnrw.base.arrays import Array
from nnrw.model.bands import Bands
from nnrw.model.model import Model
from nnrw.ratios.noise import student_factor


@dataclass(frozen=True)
class Sampling:
    """How the model's runs were made, as far as that shapes its noise."""

    events: int | None
    """Of the nominal's run."""
    plain_counts: frozenset[str]
    """The histograms whose area says only how many events that run had."""
    separate_runs: bool
    """Whether the ratios' denominator is another run, so that `nnrw` and `stats` anticorrelate."""
    linear: bool
    """Whether the fit's prediction is linear in the noise, and no prior has smoothed that."""
    jackknifed: bool
    """Whether the replicas hold the correlations between all bins."""
    degrees_of_freedom: float
    """Of a variance that is taken from the replicas."""
    student: float
    """The quantile of Student's t by which the replicas were widened, for 68% coverage."""

    @classmethod
    def of(cls, model: Model) -> "Sampling":
        runs = model.provenance.get("runs") or [{}]
        default = model.networks.recipe == "default"
        jackknifed = all(run.get("covariance") == "jackknife" for run in runs)
        jobs = runs[0].get("effective_jobs") or runs[0].get("jobs", 1)
        freedom = model.networks.replicas - 1
        return cls(
            runs[0].get("events"),
            frozenset(model.provenance.get("grow_with_events", ())),
            len(runs) > 1,
            default and (len(runs) == 1 or model.run_ratios is not None),
            jackknifed,
            min(freedom, jobs - 1) if jackknifed and len(runs) == 1 else freedom,
            student_factor(jobs) if jackknifed and default else 1.0,
        )

    def nnrw_draws(self, bands: Bands) -> Array:
        """Return the ratio's noise, (..., bins, replicas), whose squares add up to `nnrw`²."""
        deviations = bands.ratios[..., 1:, :] - bands.ratios[..., :1, :]
        return self._per_replica(deviations.swapaxes(-1, -2))

    def stats_draws(self, bands: Bands) -> Array:
        """Return the same for `stats`, in the value, or 0 if the model stores no such draws."""
        return self._per_replica(bands.bins.noise * bands.bins.carried(bands.ratio)[..., None])

    def _per_replica(self, draws: Array) -> Array:
        return draws / (self.student * np.sqrt(draws.shape[-1] - 1))
