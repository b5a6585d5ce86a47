"""Without Rivet: find the formula by which `finalize` made an object from the raw sums.

The formulas tried are a histogram over a sum of events, a histogram normalised to a mean or to the
cross section, and the ratio of two histograms. One counts only if it holds in every job.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Array
from nnrw.histograms.jobs import (
    AREA,
    CONSTANT,
    LUMINOSITY,
    SAME_FACTOR,
    SUM_OF_WEIGHTS,
    VISIBLE_AREA,
    Refinalised,
    is_no_coincidence,
)
from nnrw.histograms.observables import Observable
from nnrw.histograms.proportional import agree, common_factor
from nnrw.histograms.yoda_io import objects
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.job import areas
from nnrw.histograms.yoda_io.job_reader import JobReader
from nnrw.histograms.yoda_io.paths import analysis_of
from nnrw.histograms.yoda_io.refinalise import largest_jobs

SEARCHED_JOBS = 4
"""The search costs more than checking its result in every job, so it takes only the largest."""
SUMW, SUMW2, DENSITY = "sumW", "sumW2", "sumW per volume"

Term = tuple[str, str]
"""A raw histogram's path, or an analysis, and which of its sums is meant."""
RawSums = dict[Term, Array]
"""Each is (streams, bins), or (streams, 1)."""


@dataclass(frozen=True)
class _Formula:
    over: tuple[Term, ...]
    under: tuple[Term, ...] = ()
    factor: float = 1.0

    def __call__(self, terms: RawSums) -> Array:
        top, bottom = (prod(terms[term] for term in side) for side in (self.over, self.under))
        with np.errstate(all="ignore"):
            return np.asarray(self.factor * top / bottom)

    @property
    def degree(self) -> int:
        """The power with which the value grows with the number of events."""
        return len(self.over) - len(self.under)

    @property
    def divisor(self) -> str:
        return self.under[-1][1] if self.under else CONSTANT

    @property
    def histograms(self) -> list[str]:
        return [path for path, kind in self.over + self.under if kind in (SUMW, DENSITY)]

    @property
    def terms(self) -> set[Term]:
        """All that the value and its error take."""
        return {*self.over, *self.under, *product(self.histograms, (SUMW, SUMW2))}

    def gives(self, value: Array, terms: RawSums) -> bool:
        return self.terms <= terms.keys() and agree(_defined(self(terms)), _defined(value))

    def error(self, terms: RawSums) -> Array:
        """Take the histograms as independent, as YODA's `divide` does."""
        with np.errstate(all="ignore"):
            relative = sum(terms[h, SUMW2] / terms[h, SUMW] ** 2 for h in self.histograms)
            return np.abs(self(terms)) * np.sqrt(relative)


def refinalise_by_formula(
    observables: Sequence[Observable], groups: Sequence[Sequence[Path]], streams: Sequence[str]
) -> Iterator[tuple[str, Refinalised]]:
    """Yield those of the objects that a formula gives, by path."""
    samples = [_read(job, streams[:3], observables) for job in largest_jobs(groups, SEARCHED_JOBS)]
    formulas = {o.path: found for o in observables if (found := _search(o, samples))}
    parts: list[RawSums] = [{} for _ in groups]
    whole: RawSums = {}
    for part, group in zip(parts, groups, strict=True):
        for job in group if formulas else ():
            values, terms, _ = _read(job, streams, [o for o in observables if o.path in formulas])
            formulas = {path: f for path, f in formulas.items() if f.gives(values[path], terms)}
            _add(part, terms, {term for f in formulas.values() for term in f.over + f.under})
            _add(whole, terms, {term for f in formulas.values() for term in f.terms})
    for path, formula in formulas.items():
        doubled, *group_doubled = (
            formula({term: whole[term] + part[term] for term in formula.over + formula.under})
            for part in (whole, *parts)
        )
        value = np.where(np.isfinite(formula(whole)), formula(whole), np.nan)
        yield path, Refinalised(value, formula.error(whole), doubled, np.array(group_doubled))


def _add(sums: RawSums, terms: RawSums, which: set[Term]) -> None:
    sums |= {term: sums.get(term, 0) + terms[term] for term in which}


Sample = tuple[dict[str, Array], RawSums, dict[str, list[str]]]


def _read(job: Path, streams: Sequence[str], observables: Sequence[Observable]) -> Sample:
    """Return the objects' values, the raw sums, and the raw histograms with each one's bins."""
    reader = JobReader(YodaFile(job), streams)
    terms: RawSums = {}
    alike: dict[str, list[str]] = {observable.path: [] for observable in observables}
    for analysis in {analysis_of(observable.path) for observable in observables}:
        terms |= {(analysis, n): sums[:, None] for n, sums in reader.normalisers(analysis).items()}
        own = [o for o in observables if analysis_of(o.path) == analysis]
        for path in reader.raw_paths.get(analysis, ()):
            with suppress(objects.UnsupportedError):
                items, binning = reader.parse(path)
                same = [o.path for o in own if o.binning.matches(binning)]
                if same and objects.is_histogram(items[0]):
                    sumw, sumw2, _ = objects.sums_of(items, binning)
                    terms |= {(path, n): area[:, None] for n, area in areas(sumw, binning).items()}
                    terms[path, SUMW] = sumw[:, binning.slots]
                    terms[path, SUMW2] = sumw2[:, binning.slots]
                    terms[path, DENSITY] = sumw[:, binning.slots] / binning.volumes
                    for target in same:
                        alike[target].append(path)
    return {path: reader.values(path)[0] for path in alike}, terms, alike


def _search(observable: Observable, samples: list[Sample]) -> _Formula | None:
    """Return the formula that gives the object in all of these jobs, if they single one out."""
    analysis = analysis_of(observable.path)
    value = _defined(np.concatenate([values[observable.path] for values, _, _ in samples]))
    histograms = sorted(set.intersection(*(set(alike[observable.path]) for *_, alike in samples)))
    terms = {
        term: np.concatenate([sample[1][term] for sample in samples])
        for term in samples[0][1]
        if term[0] in (analysis, *histograms) and all(term in sample[1] for sample in samples)
    }
    sums = [term for term in terms if term[0] == analysis]
    fitting = []
    for shape in _shapes(histograms):
        unscaled = _defined(shape(terms))
        factors = np.nan_to_num(common_factor(value, unscaled))
        if not factors.any() or not agree(factors[:, None] * unscaled, value):
            continue
        for formula in _normalised(shape, sums, analysis):
            found = common_factor(value, _defined(formula(terms)))
            found = found[np.isfinite(found)]
            if len(found) and np.ptp(found) < SAME_FACTOR * abs(found[0]):
                fitting.append(replace(formula, factor=float(found[0])))
    # A constant and a sum over events merge differently, so the jobs must tell which it is.
    if len({formula.degree for formula in fitting}) > 1:
        fitting = [f for f in fitting if is_no_coincidence(f.divisor, f.factor)]
    if len({formula.degree for formula in fitting}) != 1:
        return None
    return min(fitting, key=lambda formula: len(formula.over))


def _shapes(histograms: list[str]) -> Iterator[_Formula]:
    for top in histograms:
        yield _Formula(((top, DENSITY),))
        yield _Formula(((top, SUMW),))
        yield from (_Formula(((top, SUMW),), ((b, SUMW),)) for b in histograms if b != top)


def _normalised(shape: _Formula, sums: list[Term], analysis: str) -> Iterator[_Formula]:
    """Yield the ways in which analyses scale a histogram or a ratio."""
    over, under, top = shape.over, shape.under, shape.over[0][0]
    yield shape
    for area in AREA, VISIBLE_AREA:
        if under:
            yield _Formula((*over, (under[0][0], area)), (*under, (top, area)))
            continue
        yield _Formula(over, ((top, area),))
        for per in (analysis, SUM_OF_WEIGHTS), (analysis, LUMINOSITY):
            if per in sums:
                yield from (_Formula((*over, term), ((top, area), per)) for term in sums)
    if not under:
        yield from (_Formula(over, (term,)) for term in sums)


def _defined(values: Array) -> Array:
    """Analyses leave a bin that can't be computed as 0, infinite or NaN."""
    return np.where(np.isfinite(values), values, 0.0)
