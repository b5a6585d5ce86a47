"""One job's YODA file, read as sums that add up over jobs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from nnrw.arrays import Array
from nnrw.errors import NnrwError
from nnrw.files.yoda_io import objects
from nnrw.files.yoda_io.file import YodaFile, join_weight, split_weight
from nnrw.jobs import Count, Job, Sums
from nnrw.observables import Binning, Observable

RAW = "/RAW"
EVENT_COUNT = "/_EVTCOUNT"
MAX_VALUES = 50_000_000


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
    reader = _Reader(file, streams)
    sums, skipped, values = {}, {}, 0
    for path in dict.fromkeys(split_weight(name)[0] for name in file.spans):
        finalised = path.removeprefix(RAW) if path.startswith(RAW + "/") else path
        if finalised.startswith(("/_", "/TMP/", "/REF/")) or not wanted(finalised):
            continue
        if "/_" in finalised or "/TMP/" in finalised:
            skipped[finalised] = "it is an analysis's temporary object"
        elif path != finalised:
            if not reader.has(finalised):
                skipped[finalised] = "it was never finalised"
        elif reader.has(path):
            try:
                sums[path] = reader.sums(path)
            except objects.UnsupportedError as reason:
                skipped[path] = str(reason)
                continue
            if (values := values + sums[path].total.size) > MAX_VALUES:
                raise NnrwError(
                    f"{file.path}: bins times weights exceed the limit of {MAX_VALUES:,}; "
                    "choose some histograms with --select"
                )
    return Job(str(file.path), sums, reader.events, skipped)


class _Reader:
    def __init__(self, file: YodaFile, streams: Sequence[str]) -> None:
        self.file = file
        self.streams = streams
        self.events = self._events()

    def names(self, path: str) -> list[str]:
        return [join_weight(path, stream) for stream in self.streams]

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

    def _events(self) -> Count | None:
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
                sumw, _, filled = objects.sums_of(twins, binning)
                sumw, filled = sumw[:, binning.slots], filled[0, binning.slots]
                # Some analyses fill a profile only in `finalize`, which leaves its twin empty.
                if not np.nan_to_num(objects.values_of(nominal, binning)[0][filled == 0]).any():
                    weight, entries = sumw, filled
        value, error = self._values(path, twins if source == path else [])
        return Sums.of_estimate(observable, value, error, weight, entries)

    def _values(self, path: str, parsed: list[Any]) -> tuple[Array, Array]:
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
        if not _agree(factor[0] * density[0], objects.values_of(nominal, binning)[0]):
            # The annotation is missing or stale, so the factors have to come from the bins.
            value = self._values(observable.path, [])[0]
            with np.errstate(all="ignore"):
                factor = np.nansum(value * density, axis=1) / np.nansum(density**2, axis=1)
            if not _agree(factor[:, None] * density, value):
                return None
        if not np.all(np.isfinite(factor) & (factor != 0)):
            return None
        # Rivet leaves an empty histogram unnormalised, and its area of 0 is then the divisor.
        divisor = np.where(annotated[0] is None and not sumw.any(), 0.0, 1 / factor)
        return Sums.of_histogram(observable, sumw, sumw2, entries[0], divisor)


def _agree(scaled: Array, finalised: Array) -> bool:
    """Compare loosely enough for the widths of narrow bins, whose edges carry 7 digits."""
    known = np.isfinite(scaled)
    if not np.array_equal(known, np.isfinite(finalised)):
        return False
    return bool(np.all(np.abs(scaled[known] - finalised[known]) <= 2e-4 * np.abs(scaled[known])))
