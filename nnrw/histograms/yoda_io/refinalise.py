"""Rivet runs an analysis's `finalize` again, on the merged raw objects of a run.

Its answer for an object counts only if it also gives back that object of single jobs. That rules
out an analysis that is not reentrant, and one that has changed since the jobs were made.
"""

import gzip
import itertools
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.progress import progress_bar
from nnrw.histograms.jobs import Refinalised
from nnrw.histograms.observables import Observable
from nnrw.histograms.proportional import VALUE_TOLERANCE
from nnrw.histograms.yoda_io import objects
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.job_reader import JobReader
from nnrw.histograms.yoda_io.paths import (
    BEAMS,
    CROSS_SECTION,
    EVENT_COUNT,
    RAW,
    analysis_of,
    join_weight,
)
from nnrw.histograms.yoda_io.rivet_merge import Merge, RivetMergeError, rivet_merge

CHECKED_JOBS = 2
"""Each costs a merge per analysis, so only the largest are checked."""

Analyses = dict[str, list[Observable]]
Values = dict[str, tuple[Array, Array]]
"""The value and the error at each path."""


def refinalise_by_rivet(
    observables: Sequence[Observable], groups: Sequence[Sequence[Path]], streams: Sequence[str]
) -> Iterator[tuple[str, Refinalised]]:
    """Yield those of the objects that Rivet can merge, by path."""
    first = groups[0][0]
    if join_weight(RAW + CROSS_SECTION, streams[0]) not in YodaFile(first):
        return
    analyses: Analyses = {}
    for observable in observables:
        analyses.setdefault(analysis_of(observable.path), []).append(observable)
    with (
        suppress(RivetMergeError),
        tempfile.TemporaryDirectory(prefix="nnrw-merge-") as scratch,
        rivet_merge(first.parent) as merge,
    ):
        yield from _Merger(merge, Path(scratch), streams).refinalise(analyses, groups)


def largest_jobs(groups: Sequence[Sequence[Path]], count: int) -> list[Path]:
    """Return the jobs that have the fewest empty bins, going by the size of their files."""
    return sorted(itertools.chain(*groups), key=lambda job: job.stat().st_size)[-count:]


class _Merger:
    """Gives Rivet one analysis at a time, so that one that fails affects no other."""

    def __init__(self, merge: Merge, scratch: Path, streams: Sequence[str]) -> None:
        self.merge, self.streams = merge, streams
        self.stems = (scratch / str(number) for number in itertools.count())
        # Rivet can't read back every weight name that generators write.
        self.aliases = ["", *(f"w{number}" for number in range(1, len(streams)))]

    def refinalise(
        self, analyses: Analyses, groups: Sequence[Sequence[Path]]
    ) -> Iterator[tuple[str, Refinalised]]:
        for job in largest_jobs(groups, CHECKED_JOBS):
            analyses = self._repeated(job, analyses)
        parts: dict[str, list[Path]] = {name: [] for name in analyses}
        with progress_bar(len(groups) * (1 + len(analyses)), "merging", "step") as bar:
            for group in groups if analyses else ():
                raw = [self._split(job, analyses) for job in group]
                for name, files in zip(analyses, zip(*raw, strict=True), strict=True):
                    parts[name].append(self._in_one(files, name))
                bar.update()
            for name, own in analyses.items():
                with suppress(RivetMergeError):
                    yield from self._whole(parts[name], name, own)
                bar.update(len(groups))

    def _repeated(self, job: Path, analyses: Analyses) -> Analyses:
        """Keep the objects that Rivet finalises as this job did."""
        reader, kept = JobReader(YodaFile(job), self.streams), {}
        for name, own in analyses.items():
            with suppress(RivetMergeError):
                again = _values(self._merged([self._write_raw(reader, name)]), own)
                same = {p for p, (value, _) in again.items() if _same(value, *reader.values(p))}
                kept[name] = [observable for observable in own if observable.path in same]
        return {name: own for name, own in kept.items() if own}

    def _split(self, job: Path, analyses: Analyses) -> list[Path]:
        reader = JobReader(YodaFile(job), self.streams)
        return [self._write_raw(reader, name) for name in analyses]

    def _whole(
        self, parts: list[Path], analysis: str, own: list[Observable]
    ) -> Iterator[tuple[str, Refinalised]]:
        merged = self._merged(parts)
        whole = self._write_raw(merged, analysis)
        more: dict[str, list[Array]] = {observable.path: [] for observable in own}
        for part in whole, *parts:
            for path, (value, _) in _values(self._merged([whole, part]), own).items():
                more[path].append(value.copy())  # a view would keep the errors too
        for path, (value, error) in _values(merged, own).items():
            if len(again := more.pop(path)) > len(parts):
                yield path, Refinalised(value, error, again[0], np.array(again[1:]))

    def _write_raw(self, job: JobReader, analysis: str) -> Path:
        """Write what Rivet needs of one analysis into a file of its own."""
        target = next(self.stems).with_suffix(".yoda.gz")
        with gzip.open(target, "wb", compresslevel=1) as file:
            if BEAMS in job.file:
                file.write(job.file.renamed(BEAMS, BEAMS))
            for path in RAW + EVENT_COUNT, RAW + CROSS_SECTION, *job.raw_paths.get(analysis, ()):
                for name, alias in zip(job.names(path), self.aliases, strict=True):
                    if name in job.file:
                        file.write(job.file.renamed(name, join_weight(path, alias)))
        return target

    def _merged(self, files: Sequence[Path]) -> JobReader:
        output = next(self.stems).with_suffix(".yoda")
        self.merge(files, output)
        merged = JobReader(YodaFile(output), self.aliases)
        output.unlink()
        return merged

    def _in_one(self, files: Sequence[Path], analysis: str) -> Path:
        if len(files) == 1:
            return files[0]
        merged = self._write_raw(self._merged(files), analysis)
        for file in files:
            file.unlink()
        return merged


def _values(merged: JobReader, observables: list[Observable]) -> Values:
    """Read the objects that are there with the right bins."""
    found = {}
    for observable in observables:
        if merged.is_complete(observable.path):
            with suppress(objects.UnsupportedError):
                items, binning = merged.parse(observable.path)
                if binning.matches(observable.binning):
                    found[observable.path] = merged.values(observable.path, items)
    return found


def _same(again: Array, value: Array, error: Array) -> bool:
    """Allow for the 7 digits of the raw sums, of which a difference or a width keeps fewer."""
    size = np.abs(np.nan_to_num(value, posinf=0, neginf=0))
    slack = VALUE_TOLERANCE * size + 1e-6 * size.max() + 1e-3 * np.nan_to_num(error)
    with np.errstate(invalid="ignore"):
        close = np.abs(again - value) <= slack
    return bool(np.all(np.where(np.isfinite(value), close, ~np.isfinite(again))))
