"""One job's YODA file, read as sums that add up over jobs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import (
    AREA,
    CONSTANT,
    EVENTS,
    LUMINOSITY,
    SAME_FACTOR,
    SUM_OF_WEIGHTS,
    VISIBLE_AREA,
    Count,
    Job,
    Sums,
)
from nnrw.histograms.observables import Binning, Observable
from nnrw.histograms.yoda_io import objects
from nnrw.histograms.yoda_io.file import YodaFile, join_weight

RAW = "/RAW"
EVENT_COUNT = "/_EVTCOUNT"
CROSS_SECTION = "/_XSEC"
MAX_VALUES = 2_200_000
"""Bins times streams. A run keeps up to 16 bytes of each in each of its 32 groups of jobs, which
is the 1.1 GB that the largest model leaves of 4 GB."""


def read_job(file: YodaFile, streams: Sequence[str], wanted: Callable[[str], bool]) -> Job:
    """Read the `wanted` paths in these weight streams, of which the nominal is the first."""
    present = file.weight_names()
    if streams[0] not in present:
        raise NnrwError(
            f"{file.path}: has no nominal stream"
            + (f" {streams[0]!r}" if streams[0] else " (one without a weight name in brackets)")
        )
    if missing := [stream for stream in streams if stream not in present]:
        raise NnrwError(
            f"{file.path}: lacks the weight {missing[0]!r}, which couplings.yaml lists "
            f"({len(missing)} missing); the file is cut short, or the two are from different runs"
        )
    reader = JobReader(file, streams)
    paths, sums, skipped = [], {}, {}
    for path in file.plain_paths():
        finalised = path.removeprefix(RAW) if path.startswith(RAW + "/") else path
        if finalised.startswith(("/_", "/TMP/", "/REF/")) or not wanted(finalised):
            continue
        if "/_" in finalised or "/TMP/" in finalised:
            skipped[finalised] = "it is an analysis's temporary object"
        elif path != finalised:
            if not reader.has(finalised):
                skipped[finalised] = "it was never finalised"
        elif reader.has(path):
            paths.append(path)
    if len(streams) * sum(file.count_bins(join_weight(p, streams[0])) for p in paths) > MAX_VALUES:
        raise NnrwError(
            f"{file.path}: bins times weights exceed the limit of {MAX_VALUES:,}; "
            "choose some histograms with --select"
        )
    for path in paths:
        try:
            sums[path] = reader.sums(path)
        except objects.UnsupportedError as reason:
            skipped[path] = str(reason)
    return Job(str(file.path), sums, reader.events, skipped, file.path)


def analysis_of(path: str) -> str:
    """Return the first part of a path, which is the analysis with its options."""
    return path.lstrip("/").partition("/")[0]


class JobReader:
    """A file's objects in some weight streams, by their path without the weight's name."""

    def __init__(self, file: YodaFile, streams: Sequence[str]) -> None:
        self.file = file
        self.streams = streams
        self._normalisers: dict[str, dict[str, Array]] = {}

    @cached_property
    def raw_paths(self) -> dict[str, list[str]]:
        """Each analysis's objects from before `finalize` that are there in every stream."""
        found: dict[str, list[str]] = {}
        for path in self.file.plain_paths():
            if path.startswith(RAW + "/") and self.is_complete(path):
                found.setdefault(analysis_of(path.removeprefix(RAW)), []).append(path)
        return found

    def names(self, path: str) -> list[str]:
        return [join_weight(path, stream) for stream in self.streams]

    def is_complete(self, path: str) -> bool:
        return all(name in self.file for name in self.names(path))

    def has(self, path: str) -> bool:
        """Whether the path is there in every stream. Being there in only some is an error."""
        absent = [name for name in self.names(path) if name not in self.file]
        if 0 < len(absent) < len(self.streams):
            raise NnrwError(f"{self.file.path}: lacks {absent[0]}; the file may be cut short")
        return not absent

    def parse(self, path: str) -> tuple[list[Any], Binning]:
        items = self.file.objects(self.names(path), annotated=False)
        layouts = list(map(objects.layout_of, items))
        for layout, name in zip(layouts, self.names(path), strict=True):
            if layout != layouts[0]:
                raise NnrwError(f"{self.file.path}: {name} has other bins than the nominal")
        return items, objects.binning_of(items[0])

    @cached_property
    def events(self) -> Count | None:
        path = next(filter(self.has, (RAW + EVENT_COUNT, EVENT_COUNT)), None)
        if path is None:
            return None
        items = self.file.objects(self.names(path), annotated=False)
        if not all(map(objects.is_histogram, items)):
            sumw, error = np.array([(item.val(), item.totalErrAvg()) for item in items]).T
            return Count(sumw, error**2, np.nan)
        sumw, sumw2, entries = np.array([item.serializeContent() for item in items]).T
        if np.ptp(entries) > 1e-6 * entries[0]:
            odd = int(np.argmax(np.abs(entries - entries[0])))
            raise NnrwError(
                f"{self.file.path}: the weight {self.streams[odd]!r} saw {entries[odd]:.0f} events "
                f"and the nominal {entries[0]:.0f}; a job merged into this file lacked that weight"
            )
        return Count(sumw, sumw2, float(entries[0]))

    def normalisers(self, analysis: str) -> dict[str, Array]:
        """Return the sums over events, per stream, that the analysis may have divided by."""
        if analysis not in self._normalisers:
            found = self._normalisers[analysis] = dict(self._event_sums)
            for path in self.raw_paths.get(analysis, ()):
                if "COUNTER" in self.file.type_of(self.names(path)[0]):
                    items = self.file.objects(self.names(path), annotated=False)
                    found[path] = np.array([item.sumW() for item in items])
        return self._normalisers[analysis]

    @cached_property
    def _event_sums(self) -> dict[str, Array]:
        if self.events is None:
            return {}
        sumw = self.events.sumw
        found = {SUM_OF_WEIGHTS: sumw, EVENTS: np.full(len(sumw), self.events.entries)}
        for path in RAW + CROSS_SECTION, CROSS_SECTION:
            if self.is_complete(path):
                items = self.file.objects(self.names(path), annotated=False)
                with np.errstate(all="ignore"):
                    return found | {LUMINOSITY: sumw / np.array([*map(objects.number_in, items)])}
        return found

    @cached_property
    def _sound_streams(self) -> Mask:
        """The nominal, and the streams that no single event dominates. Only they are trained on."""
        sound = np.ones(len(self.streams), bool)
        if self.events is not None:
            sound[1:] = (self.events.sumw**2 > 2 * self.events.sumw2)[1:]
        return sound

    def sums(self, path: str) -> Sums:
        (nominal,) = self.file.objects(self.names(path)[:1])
        binning = objects.binning_of(nominal)
        observable = Observable(path, binning, objects.annotations_of(nominal))
        source = RAW + path if self.has(RAW + path) else path
        weight = np.ones(len(self.streams)) if self.events is None else self.events.sumw
        weight, entries = weight[:, None], np.full(binning.size, np.nan)
        try:
            twins, twin_binning = self.parse(source)
        except objects.UnsupportedError:
            twins, twin_binning = [], binning
        if twins and twin_binning.matches(binning):
            if objects.is_histogram(twins[0]):
                if found := self._histogram(observable, nominal, twins, source != path):
                    return found
            elif objects.is_profile(twins[0]):
                sumw, sumwy, sumw2, sumwy2, filled = objects.moments_of(twins, binning)
                plotted = objects.values_of(nominal, binning)[0]
                # Some analyses fill a profile only in `finalize`, which leaves its twin empty.
                if not np.nan_to_num(plotted[filled[0] == 0]).any():
                    weight, entries = sumw, filled[0]
                    if agree(sumwy[0], np.nan_to_num(plotted) * sumw[0]):
                        squares = np.stack([sumw2, sumwy2])
                        return Sums(observable, sumwy, 0 * sumw, sumw, entries, squares=squares)
        value, error = self.values(path, twins if source == path else [])
        return replace(Sums.of_estimate(observable, value, error, weight, entries), divisors={})

    def values(self, path: str, parsed: Sequence[Any] = ()) -> tuple[Array, Array]:
        """Return the values as they are plotted, and their errors, each (streams, bins)."""
        items = parsed or self.parse(path)[0]
        binning = objects.binning_of(items[0])
        values = np.array([objects.values_of(item, binning) for item in items])
        return values[:, 0], values[:, 1]

    def _histogram(
        self, observable: Observable, nominal: Any, twins: list[Any], raw: bool
    ) -> Sums | None:
        """Return the sums if `finalize` did nothing to the histogram but scale it."""
        binning = observable.binning
        sumw, sumw2, entries = objects.sums_of(twins, binning)
        annotated = [self.file.scaled_by(name) for name in self.names(observable.path)]
        factor = np.array([1.0 if scaled is None else scaled for scaled in annotated])
        if not raw and np.all(np.isfinite(factor) & (factor != 0)):
            sumw, sumw2 = sumw / factor[:, None], sumw2 / factor[:, None] ** 2
        density = sumw[:, binning.slots] / binning.volumes
        empty = not sumw.any()
        if not agree(factor[0] * density[0], objects.values_of(nominal, binning)[0]):
            # The annotation is missing or stale, so the factors have to come from the bins.
            value = self.values(observable.path)[0]
            factor = common_factor(value, density)
            if not agree(factor[:, None] * density, value):
                return None
        if not empty and not np.all(np.isfinite(factor) & (factor != 0)):
            return None
        # Rivet can't scale a histogram whose area or counter is 0, which is then the divisor.
        unscaled = empty and not (annotated[0] and np.all(np.isfinite(factor) & (factor != 0)))
        divisor = np.zeros(len(factor)) if unscaled else 1 / factor
        candidates = {
            CONSTANT: np.full(len(factor), float(not unscaled)),
            **areas(sumw, binning),
            **self.normalisers(analysis_of(observable.path)),
        }
        sums = Sums.of_histogram(observable, sumw, sumw2, entries[0], divisor)
        return replace(sums, divisors=_multiples(divisor, candidates, self._sound_streams))


def areas(sumw: Array, binning: Binning) -> dict[str, Array]:
    """Return each stream's sum over all slots, and over the bins alone."""
    return {AREA: np.nansum(sumw, axis=1), VISIBLE_AREA: np.nansum(sumw[:, binning.slots], axis=1)}


def _multiples(divisor: Array, candidates: dict[str, Array], streams: Mask) -> dict[str, float]:
    """Return the candidates that the divisor is one multiple of in the streams, with the factor."""
    if not divisor.any():
        return {name: np.nan for name, sums in candidates.items() if not sums.any()}
    with np.errstate(all="ignore"):
        factors = divisor / np.array(list(candidates.values()))
        fits = np.abs(factors / factors[:, :1] - 1)[:, streams].max(axis=1) < SAME_FACTOR
    return dict(compress(zip(candidates, factors[:, 0].tolist(), strict=True), fits))


def common_factor(values: Array, shape: Array) -> Array:
    """Return the multiple of `shape` that is nearest to `values`, along the last axis."""
    with np.errstate(all="ignore"):
        products = values * shape
        known = np.isfinite(products)
        return np.sum(products, axis=-1, where=known) / np.sum(
            shape**2 * known, axis=-1, where=known
        )


def agree(expected: Array, finalised: Array) -> bool:
    """Compare loosely enough for the widths of narrow bins, whose edges carry 7 digits."""
    known = np.isfinite(expected)
    if not np.array_equal(known, np.isfinite(finalised)):
        return False
    miss = np.abs(expected[known] - finalised[known])
    return bool(np.all(miss <= 2e-4 * np.abs(expected[known])))
