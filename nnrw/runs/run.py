"""A run: the jobs of one generator set-up, added up.

Jobs are kept apart in a bounded number of groups. That is enough for a jackknife, and memory does
not grow with the number of jobs.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.histograms.exact_merging import merge_exactly
from nnrw.histograms.fills import Fills
from nnrw.histograms.jobs import Count, Job
from nnrw.histograms.merging import Adder
from nnrw.histograms.selection import Selection
from nnrw.histograms.tally import Tally
from nnrw.histograms.variance import VarianceEstimate, effective_jobs
from nnrw.inputs.couplings import Couplings
from nnrw.runs.coupling_checks import check_weight_variance
from nnrw.runs.job_checks import JobLedger

MAX_GROUPS = 32
"""A jackknife over so many knows an error to 13%: 1 / sqrt(2 (groups - 1))."""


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
    seeds: dict[str, str] = field(default_factory=dict)
    """The job that has each recorded seed."""

    @cached_property
    def effective_jobs(self) -> float:
        """The effective sample size of the jackknife, 1 / sum of shares²."""
        return effective_jobs(self.shares)

    def selected(self, selection: Selection) -> "Run":
        """Return the run with the chosen histograms alone."""
        tallies, skipped = selection.choose_modelled(self.tallies, self.skipped, self.name)
        return replace(self, tallies=tallies, skipped=skipped)


def add_jobs(name: str, couplings: Couplings, jobs: Iterable[Job], at_most: int) -> Run:
    """Check up to `at_most` jobs against each other, and add them up."""
    groups = min(at_most, MAX_GROUPS)
    ledger = JobLedger(couplings)
    adders: dict[str, Adder] = {}
    files: list[list[Path]] = [[] for _ in range(groups)]
    sizes, events = np.zeros(groups), None
    first = None
    for number, job in enumerate(job for job in jobs if ledger.admit(job)):
        if first is None:
            first, events = job, job.events
            adders = {path: Adder(sums, groups) for path, sums in job.sums.items()}
        else:
            events = events + job.events if events and job.events else None
        size = job.size
        sizes[number % groups] += size
        files[number % groups] += [job.file] if job.file else []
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
    doubtful = [path for path, adder in adders.items() if ledger.count > 1 and not adder.is_exact]
    tallies = {path: adders.pop(path).tally(order, shares) for path in first.sums}
    skipped = first.skipped
    if doubtful:
        streams = [couplings.nominal_weight, *couplings.variations]
        skipped = skipped | merge_exactly(
            name, tallies, doubtful, [files[group] for group in order], shares, streams
        )
    tallies = {
        p: VarianceEstimate(Fills(tally, events), shares).tally() for p, tally in tallies.items()
    }
    return Run(name, couplings, tallies, skipped, events, ledger.count, shares, unusable)
