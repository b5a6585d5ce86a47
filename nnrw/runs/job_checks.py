"""Checks that a run's jobs belong together, are independent, and have sane weights."""

import hashlib
import logging
from dataclasses import dataclass

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import Count, Job
from nnrw.inputs.couplings import Couplings
from nnrw.runs.coupling_checks import check_weight_variance
from nnrw.runs.job_agreement import Agreement
from nnrw.runs.mean_weights import JOB_ERRORS, TOLERANCE, check_mean_weights
from nnrw.runs.shared_events import SharedEvents

FINGERPRINT_BINS = 128
MERGED_CANDIDATES = 8
MIN_ENTRIES = 100
"""Smaller jobs can agree with each other, or have odd weights, by chance."""
MIN_DISTINCT_ENTRIES, MIN_DISTINCT_SUMS = 8, 4
"""Fewer different numbers can be equal in two jobs by chance, or by design, as event counts are."""
UNCOUNTED_TOLERANCE = np.log(10)
"""Without an event count, a histogram's total stands in, which a variation does change."""
DOMINANT_EVENTS = 3
"""A stream of 1,000 events or more is spoilt if they count for fewer equal ones than this."""


@dataclass(frozen=True)
class _Record:
    name: str
    digest: bytes
    entries: Array
    is_telling: bool


class JobLedger:
    """Remembers a few kilobytes of each job, to compare it with the others."""

    def __init__(self, couplings: Couplings) -> None:
        self.couplings = couplings
        self.variations = variations = list(couplings.variations)
        self.first: Job | None = None
        self.records: list[_Record] = []
        self.names_by_digest: dict[bytes, str] = {}
        self.all_events: Count | None = None
        self.tolerance = TOLERANCE
        self.heaviest_sumw2 = np.zeros(1 + len(variations))
        self.heaviest_job = np.zeros(1 + len(variations), int)

    @property
    def count(self) -> int:
        return len(self.records)

    def admit(self, job: Job) -> bool:
        """Refuse a job that does not fit the others. Return False for one with no events."""
        if job.events is not None and job.events.entries == 0:
            logging.getLogger("nnrw").warning("%s holds no events and is left out", job.name)
            return False
        if self.first is None:
            self.first, self.agreement, self.shared = job, Agreement(job), SharedEvents(job)
        _check_same_bins(self.first, job)
        record = _record(job)
        if record.is_telling and record.digest in self.names_by_digest:
            raise NnrwError(
                f"{job.name}: is a copy of {self.names_by_digest[record.digest]} "
                "(or was made with the same seed); remove one of them"
            )
        self.names_by_digest[record.digest] = job.name
        if job.events is None:
            self.tolerance = UNCOUNTED_TOLERANCE
        counts = (sums.filled for sums in job.sums.values() if sums.filled)
        if events := job.events or max(counts, key=lambda count: count.entries, default=None):
            self._check_weights(job.name, events)
        self.records.append(record)
        self.agreement.add(job)
        self.shared.add(job)
        return True

    def _check_weights(self, name: str, events: Count) -> None:
        self.all_events = self.all_events + events if self.all_events else events
        heavier = events.sumw2 > self.heaviest_sumw2
        self.heaviest_sumw2[heavier] = events.sumw2[heavier]
        self.heaviest_job[heavier] = self.count
        check_mean_weights(name, events, self.couplings, self.tolerance, JOB_ERRORS)
        check_weight_variance(name, events, self.couplings)

    def close(self) -> dict[str, str]:
        """Make the checks that need all jobs, and say why any variation is unusable."""
        _check_no_merged_job(self.records)
        names = [record.name for record in self.records]
        self.shared.check(names, [record.entries for record in self.records])
        self.agreement.check(names)
        events = self.all_events
        if events:
            name = names[0] + (" and the other jobs" if len(names) > 1 else "")
            check_mean_weights(name, events, self.couplings, self.tolerance)
        if events is None or events.entries < 10 * MIN_ENTRIES:
            return {}
        with np.errstate(all="ignore"):
            effective = events.sumw**2 / events.sumw2
        reasons = {
            stream: f"one event in {self.records[self.heaviest_job[stream]].name} has a huge weight"
            if np.isfinite(effective[stream])
            else "its event weights are all zero, or not finite"
            for stream in np.flatnonzero(~(effective > DOMINANT_EVENTS)).tolist()
        }
        if 0 in reasons:
            raise NnrwError(f"the nominal stream is unusable: {reasons[0]}")
        return {self.variations[stream - 1]: reason for stream, reason in reasons.items()}

    def canonical_order(self) -> list[int]:
        """Return the jobs in an order that depends on their content alone."""
        return sorted(range(self.count), key=lambda job: self.records[job].digest)


def _check_same_bins(first: Job, job: Job) -> None:
    for one, other in (first, job), (job, first):
        if absent := [path for path in one.sums if path not in other.sums]:
            raise NnrwError(
                f"{other.name}: lacks {absent[0]}, which {one.name} has; "
                "the file is cut short or from another run"
            )
    for path, sums in job.sums.items():
        if not sums.observable.binning.matches(first.sums[path].observable.binning):
            raise NnrwError(f"{job.name}: {path} has other bins than in {first.name}")


def _record(job: Job) -> _Record:
    everything = [job.sums[path] for path in sorted(job.sums)]
    counts = [np.nan_to_num(sums.entries) for sums in everything if sums.filled]
    entries = np.concatenate([[], *counts])
    # Entries stay the same however a job is written out again.
    content = entries.astype(np.float32)
    if len(np.unique(content)) < MIN_DISTINCT_ENTRIES:
        content = np.concatenate(
            [[], *(np.ravel([s.total, s.variance]) for s in everything)]
        ).astype(np.float32)
    folded = (
        np.bincount(np.arange(len(entries)) % FINGERPRINT_BINS, entries)
        if counts
        else np.array([np.nan])
    )
    is_telling = len(np.unique(content)) >= MIN_DISTINCT_SUMS and not folded.sum() < MIN_ENTRIES
    return _Record(job.name, hashlib.sha256(content.tobytes()).digest(), folded, is_telling)


def _check_no_merged_job(records: list[_Record]) -> None:
    """Refuse a job whose entries are, bin by bin, the sum of some other jobs' entries."""
    if len({len(record.entries) for record in records}) > 1:
        return
    entries = np.array([record.entries for record in records])
    sizes = entries.sum(axis=1)
    for merged in np.argsort(-sizes)[:MERGED_CANDIDATES]:
        smaller = np.flatnonzero(sizes < sizes[merged])
        target = entries[merged]
        if len(smaller) < 2 or sizes[merged] < MIN_ENTRIES or np.count_nonzero(target) < 4:
            continue
        # Least squares finds any subset of few jobs; of many, the first so many are tried.
        solved = np.linalg.lstsq(entries[smaller].T, target, rcond=None)[0] > 0.5
        leading = np.cumsum(sizes[smaller]) <= sizes[merged] * (1 + 1e-6)
        for parts in smaller[solved], smaller[leading]:
            if np.allclose(entries[parts].sum(axis=0), target, rtol=2e-6, atol=0):
                raise NnrwError(
                    f"{records[merged].name}: is the merger of {len(parts)} other jobs here, "
                    f"{records[parts[0]].name} among them, so their events would count twice; "
                    "remove it and keep the parts"
                )
