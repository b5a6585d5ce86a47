"""A run: the jobs of one generator set-up, added up.

Jobs are kept apart in a bounded number of groups. That is enough for a jackknife, and memory does
not grow with the number of jobs.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnrw.arrays import Array, Indices
from nnrw.coupling_checks import check_weight_variance
from nnrw.couplings import Couplings
from nnrw.errors import NnrwError
from nnrw.job_checks import JobLedger
from nnrw.jobs import Count, Job, Sums
from nnrw.observables import Observable

MAX_GROUPS = 32


@dataclass(frozen=True, eq=False)
class Tally:
    """One observable's `Sums` over a run. `total` and `weight` are (groups, streams, bins)."""

    observable: Observable
    total: Array
    weight: Array
    variance: Array
    entries: Array
    filled: Count | None
    grows_with_events: bool
    """Whether it is a plain count, which the analysis did not scale."""

    @property
    def value(self) -> Array:
        """The merged, finalised values (streams, bins)."""
        return self._per_weight(self.total.sum(axis=0))

    @property
    def error(self) -> Array:
        """The Monte Carlo error of each value on its own, as Rivet gives it."""
        return np.abs(self._per_weight(np.sqrt(self.variance)))

    def _per_weight(self, sums: Array) -> Array:
        weight = self.weight.sum(axis=0)
        without_weight = np.full_like(sums, np.nan if self.filled is None else 0.0)
        return np.divide(sums, weight, out=without_weight, where=weight != 0)


@dataclass(frozen=True, eq=False)
class Run:
    """Histograms in every weight stream: the nominal, then `couplings.variations` in order."""

    name: str
    couplings: Couplings
    tallies: dict[str, Tally]
    skipped: dict[str, str]
    events: Count | None
    jobs: int
    shares: Array
    """Each group's share of the events."""
    unusable: dict[str, str]
    """The reason for each variation that must stay out of training."""

    @cached_property
    def effective_jobs(self) -> float:
        """How many equal jobs would be as good for a jackknife."""
        return float(1 / np.sum(self.shares**2))


def add_jobs(name: str, couplings: Couplings, jobs: Iterable[Job], at_most: int) -> Run:
    """Check up to `at_most` jobs against each other, and add them up."""
    groups = min(at_most, MAX_GROUPS)
    ledger = JobLedger(couplings)
    adders: dict[str, _Adder] = {}
    sizes, events = np.zeros(groups), None
    first = None
    for number, job in enumerate(job for job in jobs if ledger.admit(job)):
        if first is None:
            first, events = job, job.events
            adders = {path: _Adder(sums, groups) for path, sums in job.sums.items()}
        else:
            events = events + job.events if events and job.events else None
        size = _size(job)
        sizes[number % groups] += size
        for path, sums in job.sums.items():
            adders[path].add(sums, number % groups, size)
    if first is None:
        raise NnrwError(f"{name}: holds no job with any events")
    unusable = ledger.close()
    if events:  # small jobs can't tell on their own
        check_weight_variance(name, events, couplings)
    # An order that the files' names and their order don't decide makes replicas repeatable.
    order = np.array(ledger.canonical_order() if ledger.count <= groups else range(groups))
    shares = sizes[order] / sizes.sum()
    tallies = {path: adders.pop(path).tally(order, shares) for path in first.sums}
    return Run(name, couplings, tallies, first.skipped, events, ledger.count, shares, unusable)


def _size(job: Job) -> float:
    if job.events is not None and job.events.entries > 0:
        return job.events.entries
    fills = sum(sums.filled.entries for sums in job.sums.values() if sums.filled)
    return fills or (abs(float(job.events.sumw[0])) if job.events else 0.0) or 1.0


class _Adder:
    def __init__(self, first: Sums, groups: int) -> None:
        self.observable = first.observable
        self.total = np.zeros((groups, *first.total.shape))
        self.weight = np.zeros((groups, *first.weight.shape))
        self.variance = np.zeros_like(first.variance)
        self.entries = np.zeros_like(first.entries)
        streams = np.zeros(len(first.total))
        self.filled: Count | None = Count(streams, streams, 0.0)
        self.divisor = self.size = 0.0
        self.divisor_varies = self.size_varies = False

    def add(self, sums: Sums, group: int, size: float) -> None:
        if sums.weight.shape[1] > self.weight.shape[2]:
            self.weight = np.broadcast_to(self.weight, self.total.shape).copy()
        self.total[group] += sums.total
        self.weight[group] += sums.weight
        self.variance += sums.variance
        self.entries += sums.entries
        self.filled = self.filled + sums.filled if self.filled and sums.filled else None
        if sums.weight.any():
            if not self.divisor:
                self.divisor, self.size = float(sums.weight[0, 0]), size
            self.divisor_varies |= bool(np.any(sums.weight != self.divisor))
            self.size_varies |= size != self.size

    def tally(self, order: Indices, shares: Array) -> Tally:
        constant = self.filled is not None and self.divisor != 0 and not self.divisor_varies
        grows = constant and (self.divisor == 1 or self.size_varies)
        weight = self.weight[order]
        if grows:  # the constant applies to the merged histogram once, not once per job
            weight = np.broadcast_to((self.divisor * shares)[:, None, None], weight.shape)
        return Tally(
            self.observable,
            self.total[order],
            weight,
            self.variance,
            self.entries,
            self.filled,
            grows,
        )
