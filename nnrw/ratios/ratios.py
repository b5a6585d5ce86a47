"""<w_k>_b: each bin's ratio to the nominal in each variation, and the noise on it."""

import dataclasses
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.histograms.cancellation import carried_ratio, significance
from nnrw.histograms.jobs import SAME_FACTOR, event_count
from nnrw.histograms.observables import Observable
from nnrw.histograms.tally import Tally
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.joined import Inputs
from nnrw.networks.replicas import random_rotation
from nnrw.ratios import noise
from nnrw.ratios.training_set import Source, combine_runs, common_paths
from nnrw.runs.run import Run

ERROR_REPLICAS = 200
ERROR_BATCH_VALUES = 20_000_000
"""Bins times streams times replicas that are drawn at a time, which bounds the memory."""
MAX_MATCHED_STREAMS = 256
"""Of all runs together. With more, each bin's covariance between them would take too long."""


@dataclass(frozen=True, eq=False)
class BinRatios:
    """One observable. `ratio` is (bins, variations), and NaN where the nominal is 0."""

    observable: Observable
    nominal: Array
    stats: Array
    entries: Array
    ratio: Array
    area: Array
    """The weights under which every variation has the nominal's sum; 0 if not normalised."""
    run_errors: Array
    """(bins, runs): the error of each run's own nominal, relative to the first run's value."""


@dataclass(frozen=True, eq=False)
class Ratios:
    """What a model learns from: on-the-fly variations, separate runs, or both."""

    runs: Sequence[Run]
    couplings: Couplings
    """The first run's nominal, and every variation as a ratio to it."""
    sources: dict[str, Source]
    histograms: dict[str, BinRatios]
    skipped: dict[str, str]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> "Ratios":
        """Form the ratios to the first run's nominal."""
        couplings, sources = combine_runs(runs)
        paths, skipped = common_paths(runs)
        histograms = {path: _bin_ratios(runs, path, list(sources.values())) for path in paths}
        return cls(runs, couplings, sources, histograms, skipped)

    def only(self, names: Iterable[str]) -> "Ratios":
        """Keep these variations, in this order."""
        names = list(names)
        position = {name: column for column, name in enumerate(self.sources)}
        columns = [position[name] for name in names]
        variations = {name: self.couplings.variations[name] for name in names}
        return dataclasses.replace(
            self,
            couplings=dataclasses.replace(self.couplings, variations=variations),
            sources={name: self.sources[name] for name in names},
            histograms={
                path: dataclasses.replace(bins, ratio=bins.ratio[:, columns])
                for path, bins in self.histograms.items()
            },
        )

    @property
    def are_plain_runs(self) -> bool:
        """Whether every variation is a run of its own."""
        return not any(source.stream for source in self.sources.values())

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.couplings)

    @cached_property
    def membership(self) -> Array:
        """(variations, runs): whose own noise each ratio takes. It cancels within the first run."""
        member = np.eye(len(self.runs))[[source.run for source in self.sources.values()]]
        member[:, 0] -= 1
        return member

    @property
    def streams(self) -> list[int]:
        """How many weights each run has, with its nominal."""
        return [1 + len(run.couplings.variations) for run in self.runs]

    @cached_property
    def job_factors(self) -> list[Array]:
        return list(map(noise.job_factor, self.runs))

    def errors(self, path: str) -> Array:
        """Return the Monte Carlo error of each ratio, (bins, variations)."""
        values = sum(run.tallies[path].variance.size for run in self.runs)
        replicas = int(np.clip(ERROR_BATCH_VALUES // values, 2, ERROR_REPLICAS))
        seeds = range(ERROR_REPLICAS // replicas)
        smearings = (Smearing(self, replicas, seed, matched=False) for seed in seeds)
        variance = sum(smearing(path).var(axis=-1, ddof=1) for smearing in smearings)
        return np.sqrt(variance / len(seeds))


class RatioNoise:
    """The noise on one observable's ratios, from that of each run."""

    def __init__(self, ratios: Ratios, path: str) -> None:
        self._ratios, self._path = ratios, path
        self._runs = [
            noise.RunNoise(run, path, ratios.histograms[path].area) for run in ratios.runs
        ]

    def draws(self, job_draws: list[Array], rng: np.random.Generator) -> Array:
        """Return (bins, variations, replicas)."""
        pairs = zip(self._runs, job_draws, strict=True)
        return self._of_ratios([run.draws(draws, rng) for run, draws in pairs], slice(None))

    def covariance(self, rows: Indices) -> Array:
        """Return that of the draws in these bins, (bins, variations, variations)."""
        stops = np.cumsum([0, *self._ratios.streams])
        places = [slice(start, stop) for start, stop in pairwise(stops)]
        joint = np.zeros((len(rows), stops[-1], stops[-1]))
        for run, factor, place in zip(self._runs, self._ratios.job_factors, places, strict=True):
            joint[:, place, place] = run.covariance(factor, rows)
        for _ in "rows", "columns":
            joint = self._of_ratios([joint[:, place] for place in places], rows).swapaxes(1, 2)
        return joint

    def _of_ratios(self, shifts: list[Array], rows: Indices | slice) -> Array:
        """Turn shifts of each run's values, (bins, streams, n), into those of the ratios."""
        ratios, bins = self._ratios, self._ratios.histograms[self._path]
        nominal = bins.nominal[rows, None]
        varied = _gather(ratios.runs, self._path, shifts, list(ratios.sources.values()))
        with np.errstate(all="ignore"):
            carried = carried_ratio(bins.ratio[rows], significance(nominal, bins.stats[rows, None]))
            varied -= carried[..., None] * shifts[0][:, :1]
            varied /= nominal[..., None]
        return varied


class Smearing:
    """Correlated Gaussian noise on the ratios, (bins, variations, replicas).

    Replicas that will be `matched` to the exact band start from one set of draws, which the seed
    rotates. Any others are drawn from the seed.
    """

    def __init__(self, ratios: Ratios, replicas: int, seed: int, matched: bool = True) -> None:
        self.ratios, self.replicas = ratios, replicas
        self.matched = matched and sum(ratios.streams) <= MAX_MATCHED_STREAMS
        self.draw_seed = 0 if self.matched else seed
        self.rotation = random_rotation(replicas, seed) if self.matched else None
        rng = np.random.default_rng(self.draw_seed)
        self.job_draws = [noise.job_draws(run, replicas, rng) for run in ratios.runs]

    def nominal(self, path: str) -> Array:
        """Return the noise on the nominal itself that goes with the ratios', (bins, replicas)."""
        run = self.ratios.runs[0]
        if not (run.tallies[path].total.any() or run.tallies[path].variance.any()):
            return np.zeros((len(self.ratios.histograms[path].nominal), self.replicas))
        draws = noise.RunNoise(run, path).draws(self.job_draws[0], self._rng(path), varied=False)
        return self._rotated(draws[:, 0])

    def ratios_of_runs(self) -> Array | None:
        """Return plain runs' ratios and their replicas, (variations, 1 + replicas, bins)."""
        if not self.ratios.are_plain_runs:
            return None
        smeared = [
            (bins.ratio[..., None] + np.pad(self(path), [(0, 0), (0, 0), (1, 0)])).astype(
                np.float32
            )
            for path, bins in self.ratios.histograms.items()
        ]
        joined = np.concatenate([part.transpose(1, 2, 0) for part in smeared], axis=-1)
        return np.nan_to_num(joined, copy=False, nan=1, posinf=1, neginf=1)

    def _rng(self, path: str) -> np.random.Generator:
        # Seeded by the path, so that selecting other histograms changes nothing here.
        return np.random.default_rng([self.draw_seed, zlib.crc32(path.encode())])

    def __call__(self, path: str) -> Array:
        return self._rotated(self.unrotated(path)[0])

    def unrotated(self, path: str) -> tuple[Array, RatioNoise]:
        """Return the draws before the seed's rotation, and what they are drawn from."""
        source = RatioNoise(self.ratios, path)
        return source.draws(self.job_draws, self._rng(path)), source

    def _rotated(self, draws: Array) -> Array:
        return draws if self.rotation is None else draws @ self.rotation.T


def _exposure(runs: Sequence[Run], path: str) -> list[float]:
    """Return the factors that bring plain counts to the first run's number of events."""
    first, tallies = runs[0].events, [run.tallies[path] for run in runs]
    if first is None or not (any(tally.grows_with_events for tally in tallies) or _alike(tallies)):
        return [1.0] * len(runs)
    return [first.entries / event_count(run.events) for run in runs]


def _alike(tallies: Sequence[Tally]) -> bool:
    """Whether all runs divide a histogram by one constant, which a single job can't show."""
    if len(tallies) == 1 or not all(tally.filled for tally in tallies):
        return False
    divisors = np.concatenate([tally.weight.sum(axis=0)[:, 0] for tally in tallies])
    return bool(np.ptp(divisors) < SAME_FACTOR * abs(divisors[0]))


def _gather(runs: Sequence[Run], path: str, arrays: list[Array], sources: list[Source]) -> Array:
    """Pick each variation's stream out of its run's (bins, streams, ...) array."""
    first_stream = np.cumsum([0, *(array.shape[1] for array in arrays)])
    joined = arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=1)
    picked = joined[:, [first_stream[source.run] + source.stream for source in sources]]
    exposure = np.array(_exposure(runs, path))[[source.run for source in sources]]
    picked *= exposure.reshape(-1, *[1] * (picked.ndim - 2))
    return picked


def _bin_ratios(runs: Sequence[Run], path: str, sources: list[Source]) -> BinRatios:
    tallies = [run.tallies[path] for run in runs]
    values = [tally.value.T for tally in tallies]
    nominal, varied = values[0][:, 0], _gather(runs, path, values, sources)
    errors = np.stack([tally.error[0] for tally in tallies], axis=1) * _exposure(runs, path)
    divisor = np.where(nominal == 0, np.nan, nominal)[:, None]
    observable = tallies[0].observable
    area = _area_weights(observable, nominal, varied)
    return BinRatios(
        observable, nominal, errors[:, 0], tallies[0].entries, varied / divisor, area,
        errors / np.abs(divisor),
    )  # fmt: skip


def _area_weights(observable: Observable, nominal: Array, varied: Array) -> Array:
    known = np.isfinite(nominal) & np.isfinite(varied).all(axis=1)
    for weights in observable.binning.volumes * known, known * 1.0:
        area = weights @ np.where(known, nominal, 0)
        areas = weights @ np.where(known[:, None], varied, 0)
        if area and np.all(np.abs(areas / area - 1) < 1e-5):
            return weights
    return np.zeros(len(nominal))
