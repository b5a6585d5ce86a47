"""A homogeneity test: whether a run's jobs could all be samples of one distribution.

Many ways to split the jobs in two are tried, and the two sides' histograms are compared in shape.
Each p-value is a Chernoff bound, and a union bound covers the splits and the histograms, so nothing
is assumed about the correlations between them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.base.errors import NnrwError
from nnrw.base.strings import abridged
from nnrw.histograms.jobs import SAME_COUNT, Job, Sums, event_count

FALSE_ALARM = 1e-3
"""A bound per run. `benchmarks/job_checks.py` measures the rate."""
HISTOGRAMS = 32
"""Those with the nearest to one fill per event. So many take 2 kB of each job."""
CELLS = 8
"""A change of the shower moves a histogram smoothly, so a few groups of bins show it best."""
MIN_CLUSTER = 10
"""Unless a histogram is filled once per event, its fills may come this many at a time."""


def fills_per_event(job: Job, sums: Sums) -> float:
    """Return a histogram's entries per event, or NaN where the file does not say."""
    return sums.filled.entries / event_count(job.events) if sums.filled else np.nan


def is_once_per_event(fills: Array) -> bool:
    """Whether every job's fills per event say so. An analysis may veto the odd event."""
    return bool(np.all((fills > 0.99) & (fills < 1 + SAME_COUNT)))


class Agreement:
    """Keeps 2 kB of each job: some of its nominal histograms, in coarse bins."""

    def __init__(self, first: Job) -> None:
        filled = {path: s for path, s in first.sums.items() if s.filled and s.filled.entries > 0}
        paths = [path for path, sums in filled.items() if len(sums.entries) > 1]
        paths.sort(
            key=lambda path: np.nan_to_num(abs(np.log(fills_per_event(first, filled[path]))))
        )
        self.cells = {path: _cells(filled[path].entries) for path in paths[:HISTOGRAMS]}
        self.rows: list[Array] = []

    def add(self, job: Job) -> None:
        """Take the next job."""
        rows = np.zeros((len(self.cells), 2 * CELLS + 2), np.float32)
        for row, (path, cells) in zip(rows, self.cells.items(), strict=True):
            if (sums := job.sums[path]).filled:
                volumes = sums.observable.binning.volumes
                sumw = np.bincount(cells, np.nan_to_num(sums.total[0] * volumes), CELLS)
                sumw2 = np.bincount(cells, np.nan_to_num(sums.variance[0] * volumes**2), CELLS)
                with np.errstate(over="ignore"):
                    row[:] = *sumw, *np.sqrt(sumw2), sums.filled.entries, fills_per_event(job, sums)
        self.rows.append(rows)

    def check(self, names: Sequence[str]) -> None:
        """Refuse the run if some of its jobs disagree with the others."""
        verdicts = []
        for index, path in enumerate(self.cells):
            rows = np.array([job[index] for job in self.rows], float)
            filled = np.flatnonzero(
                rows[:, :CELLS].any(axis=1) & np.isfinite(rows[:, :-1]).all(axis=1)
            )
            if len(filled) > 1:
                sumw, error, entries, fills = np.split(rows[filled], [CELLS, -2, -1], axis=1)
                log_p, side = _Histogram(sumw, error**2, entries, fills).worst_split()
                verdicts.append((log_p, path, filled[side].tolist()))
        log_p, path, outliers = min(verdicts, default=(0.0, "", []))
        if log_p + np.log(max(len(verdicts), 1)) > np.log(FALSE_ALARM):
            return
        others = sorted(set(range(len(names))).difference(outliers))
        few, many = (abridged([names[job] for job in side]) for side in (outliers, others))
        raise NnrwError(
            f"{few}: {path} disagrees with {many} far beyond "
            "its statistical errors; these jobs are from different runs, such as at another "
            "coupling or level, and belong in different folders"
        )


def _cells(entries: Array) -> Indices:
    """Group neighbouring bins into cells of about equal content; in a tiny job, of equal width."""
    content = np.nan_to_num(entries) + 1
    if len(content) <= CELLS:
        return np.arange(len(content))
    return ((np.cumsum(content) - content / 2) / content.sum() * CELLS).astype(int)


@dataclass(frozen=True, eq=False)
class _Histogram:
    """One histogram, with a row for each job that filled it."""

    sumw: Array
    sumw2: Array
    entries: Array
    fills: Array

    def worst_split(self) -> tuple[float, Indices]:
        """Return the log of a bound on the p-value, and the smaller side of that split."""
        jobs = len(self.sumw)
        shapes = self.sumw / np.abs(self.sumw).sum(axis=1, keepdims=True)
        deviations = self.entries * (shapes - np.average(shapes, 0, self.entries[:, 0]))
        scatter = np.sum(deviations**2 / self.entries, axis=0)
        table = np.hstack([self.sumw, self.sumw2, deviations, self.entries])
        pulls = deviations / np.sqrt(self.entries * np.where(scatter > 0, scatter, 1))
        direction = np.linalg.svd(pulls, full_matrices=False)[2][0]
        log_p = 0.0
        best: Indices = np.arange(0)
        for order, starts, stops, log_trials in _splits(
            pulls @ direction / self.entries[:, 0] ** 0.5
        ):
            # Summed from both ends, since a difference would lose light jobs beside a heavy one.
            zero = np.zeros((1, table.shape[1]))
            before = np.vstack([zero, np.cumsum(table[order], axis=0)])
            after = np.vstack([np.cumsum(table[order][::-1], axis=0)[::-1], zero])
            one = np.where((starts == 0)[:, None], before[stops], table[order][starts])
            found = self._log_p(one, before[starts] + after[stops], scatter) + log_trials
            if found[split := np.argmin(found)] < log_p:
                log_p, best = found[split], order[starts[split] : stops[split]]
        best = best if 2 * len(best) <= jobs else np.setdiff1d(np.arange(jobs), best)
        return log_p, best[np.argsort(-np.sum(pulls[best] ** 2, axis=1), kind="stable")]

    def _log_p(self, one: Array, other: Array, scatter: Array) -> Array:
        sumw, sumw2, deviations, entries = np.split(
            np.stack([one, other]), CELLS * np.arange(1, 4), 2
        )
        chi2 = _shape_chi2(sumw, sumw2, entries)
        freedom = max(int(self.sumw.any(axis=0).sum()) - 1, 1)
        if is_once_per_event(self.fills):
            return _log_chi2_tail(chi2, freedom)
        # Fills of one event are not independent, so the errors are too small by an unknown factor.
        # The split must then also explain the jobs' scatter in a cell, by Student's t.
        explained = np.sum(deviations**2 / entries, axis=0) / np.where(scatter > 0, scatter, np.inf)
        left = np.maximum(1 - explained.max(axis=1), 1e-12)
        log_t_tail = (len(self.sumw) - 2) / 2 * np.log(left) + np.log(CELLS)
        cluster = np.nanmax([MIN_CLUSTER, *self.fills[:, 0]])
        return np.maximum(log_t_tail, _log_chi2_tail(chi2 / cluster, freedom))


def _splits(positions: Array) -> Iterator[tuple[Indices, Indices, Indices, Array]]:
    """Yield an order of the jobs, ranges in it, and the log of the trials that each counts for.

    The three families are each job alone, the jobs up to each one by name, and the jobs up to each
    one by position. The last depends on the data, so it pays for all subsets of its size.
    """
    jobs = len(positions)
    by_name, sizes = np.arange(jobs), np.arange(1, jobs)
    log_trials = np.log(3 * jobs)
    yield by_name, by_name, by_name + 1, log_trials
    yield by_name, 0 * sizes, sizes, log_trials
    log_subsets = np.cumsum(np.log((jobs + 1 - sizes) / sizes))
    yield np.argsort(positions), 0 * sizes, sizes, log_trials + log_subsets


def _shape_chi2(sumw: Array, sumw2: Array, entries: Array) -> Array:
    """Compare two sides (the first axis) up to a free factor, by total least squares.

    Each cell takes the larger of the two variances per entry. Its own would be too small in a side
    that happens to lack entries there, or the rare heavy ones.
    """
    area = np.abs(sumw).sum(axis=2, keepdims=True)
    area[area == 0] = np.inf
    variance = np.max(sumw2 / area**2 * entries, axis=0) / entries
    pulls = sumw / area / np.sqrt(np.where(variance > 0, variance, np.inf))
    return np.linalg.svd(pulls.swapaxes(0, 1), compute_uv=False)[:, -1] ** 2


def _log_chi2_tail(chi2: Array, freedom: int) -> Array:
    ratio = np.maximum(chi2 / freedom, 1)
    return freedom / 2 * (1 - ratio + np.log(ratio))
