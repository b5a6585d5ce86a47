"""A job's objects in all of its weight streams, and its sums over events."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import EVENTS, LUMINOSITY, SAME_COUNT, SUM_OF_WEIGHTS, Count
from nnrw.histograms.observables import Binning
from nnrw.histograms.yoda_io import objects
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.paths import CROSS_SECTION, EVENT_COUNT, RAW, analysis_of, join_weight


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
        names = self.names(path)
        # Most of a stock analysis is for other energies, and stays empty.
        copies = len(names) if self.file.have_same_data(names) else 1
        items = self.file.objects(names[::copies], annotated=False)
        layouts = list(map(objects.layout_of, items))
        for layout, name in zip(layouts, names, strict=False):
            if layout != layouts[0]:
                raise NnrwError(f"{self.file.path}: {name} has other bins than the nominal")
        return items * copies, objects.binning_of(items[0])

    def values(self, path: str, parsed: Sequence[Any] = ()) -> tuple[Array, Array]:
        """Return the values as they are plotted, and their errors, each (streams, bins)."""
        items = parsed or self.parse(path)[0]
        binning = objects.binning_of(items[0])
        values = np.array([objects.values_of(item, binning) for item in items])
        return values[:, 0], values[:, 1]

    @cached_property
    def events(self) -> Count | None:
        """Rivet's event counter, if the file has one."""
        path = next(filter(self.has, (RAW + EVENT_COUNT, EVENT_COUNT)), None)
        if path is None:
            return None
        if not all(map(self.file.is_counter, self.names(path))):
            items = self.file.objects(self.names(path), annotated=False)
            sumw, error = np.array([(item.val(), item.totalErrAvg()) for item in items]).T
            return Count(sumw, error**2, np.nan)
        sumw, sumw2, entries = self._counters(path)
        if np.ptp(entries) > SAME_COUNT * entries[0]:
            odd = int(np.argmax(np.abs(entries - entries[0])))
            raise NnrwError(
                f"{self.file.path}: the weight {self.streams[odd]!r} saw {entries[odd]:.0f} events "
                f"and the nominal {entries[0]:.0f}; a job merged into this file lacked that weight"
            )
        return Count(sumw, sumw2, float(entries[0]))

    def _counters(self, path: str) -> Array:
        return np.array([self.file.counter(name) for name in self.names(path)]).T

    def normalisers(self, analysis: str) -> dict[str, Array]:
        """Return the sums over events, per stream, that the analysis may have divided by."""
        if analysis not in self._normalisers:
            found = self._normalisers[analysis] = dict(self._event_sums)
            for path in self.raw_paths.get(analysis, ()):
                if self.file.is_counter(self.names(path)[0]):
                    found[path] = self._counters(path)[0]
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
