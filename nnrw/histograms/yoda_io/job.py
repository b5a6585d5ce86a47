"""One job's YODA file, read as sums that add up over jobs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import (
    AREA,
    CONSTANT,
    SAME_FACTOR,
    VISIBLE_AREA,
    Job,
    Sums,
)
from nnrw.histograms.observables import Binning, Observable
from nnrw.histograms.proportional import agree, common_factor
from nnrw.histograms.yoda_io import objects
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.job_reader import JobReader
from nnrw.histograms.yoda_io.paths import CROSS_SECTION, RAW, REF, TMP, analysis_of, join_weight

MAX_VALUES = 2_200_000
"""Bins times streams. A run keeps up to 16 bytes of each in each of its 32 groups of jobs, which
is the 1.1 GB that the largest model leaves of 4 GB."""
DOMINATED_SIZE = 2
"""With no larger effective sample size, one event can carry most of a stream's weight."""


def read_job(
    file: YodaFile,
    streams: Sequence[str],
    wanted: Callable[[str], bool],
    cross_section: bool = False,
) -> Job:
    """Read the `wanted` paths in these weight streams, of which the nominal is the first.

    The total `cross_section` may count as one of them.
    """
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
        if finalised.startswith(("/_", TMP + "/", REF + "/")) or not wanted(finalised):
            continue
        if "/_" in finalised or TMP + "/" in finalised:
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
            sums[path] = _sums(reader, path)
        except objects.UnsupportedError as reason:
            skipped[path] = str(reason)
    if cross_section and wanted(CROSS_SECTION) and reader.has(CROSS_SECTION):
        sums[CROSS_SECTION] = _cross_section(reader)
    return Job(str(file.path), sums, reader.events, skipped, file.path)


def _cross_section(reader: JobReader) -> Sums:
    """Jobs are averaged by their trials, of which each stream's is the mean weight."""
    (nominal,) = reader.file.objects(reader.names(CROSS_SECTION)[:1])
    observable = Observable(CROSS_SECTION, objects.binning_of(nominal), {})
    value, error = reader.values(CROSS_SECTION)
    trials = reader.events.sumw[0] / value[0, 0] if reader.events and value[0, 0] else 1.0
    return Sums.of_estimate(
        observable, value, error, np.full(value.shape, trials), np.full(1, np.nan)
    )


def _sums(reader: JobReader, path: str) -> Sums:
    (nominal,) = reader.file.objects(reader.names(path)[:1])
    binning = objects.binning_of(nominal)
    observable = Observable(path, binning, objects.annotations_of(nominal))
    source = RAW + path if reader.has(RAW + path) else path
    weight = np.ones(len(reader.streams)) if reader.events is None else reader.events.sumw
    weight, entries = weight[:, None], np.full(binning.size, np.nan)
    try:
        twins, twin_binning = reader.parse(source)
    except objects.UnsupportedError:
        twins, twin_binning = [], binning
    if twins and twin_binning.matches(binning):
        if objects.is_histogram(twins[0]):
            if found := _histogram(reader, observable, nominal, twins, source != path):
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
    value, error = reader.values(path, twins if source == path else [])
    return replace(Sums.of_estimate(observable, value, error, weight, entries), divisors={})


def _histogram(
    reader: JobReader, observable: Observable, nominal: Any, twins: list[Any], raw: bool
) -> Sums | None:
    """Return the sums if `finalize` did nothing to the histogram but scale it."""
    binning = observable.binning
    sumw, sumw2, entries = objects.sums_of(twins, binning)
    annotated = [reader.file.scaled_by(name) for name in reader.names(observable.path)]
    factor = np.array([1.0 if scaled is None else scaled for scaled in annotated])
    if not raw and np.all(np.isfinite(factor) & (factor != 0)):
        sumw, sumw2 = sumw / factor[:, None], sumw2 / factor[:, None] ** 2
    density = sumw[:, binning.slots] / binning.volumes
    empty = not sumw.any()
    if not agree(factor[0] * density[0], objects.values_of(nominal, binning)[0]):
        # The annotation is missing or stale, so the factors have to come from the bins.
        value = reader.values(observable.path)[0]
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
        **reader.normalisers(analysis_of(observable.path)),
    }
    sums = Sums.of_histogram(observable, sumw, sumw2, entries[0], divisor)
    return replace(sums, divisors=_multiples(divisor, candidates, _usable_streams(reader)))


def _usable_streams(reader: JobReader) -> Mask:
    """Return the nominal, and the streams that no single event dominates."""
    usable = np.ones(len(reader.streams), bool)
    if reader.events is not None:
        usable[1:] = reader.events.effective_size[1:] > DOMINATED_SIZE
    return usable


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
