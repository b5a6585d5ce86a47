"""Checks that a run's jobs belong together, are independent, and have sane weights."""

import logging

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import Count, Job
from nnrw.inputs.couplings import Couplings
from nnrw.runs.coupling_checks import check_weight_variance
from nnrw.runs.fingerprints import Fingerprint, check_no_merged_job, fingerprint_of
from nnrw.runs.job_agreement import Agreement
from nnrw.runs.mean_weights import JOB_ERRORS, TOLERANCE, check_mean_weights
from nnrw.runs.shared_events import SharedEvents

UNCOUNTED_TOLERANCE = np.log(10)
"""Without an event count, a histogram's total stands in, which a variation does change."""
MIN_EFFECTIVE_SIZE = 3
"""A usable stream has a larger effective sample size, (sum w)² / sum w²: no event dominates it."""
MIN_JUDGED_EVENTS = 1000
"""A smaller run can fall below that by chance."""


class JobLedger:
    """Remembers a few kilobytes of each job, to compare it with the others."""

    def __init__(self, couplings: Couplings) -> None:
        self.couplings = couplings
        self.variations = variations = list(couplings.variations)
        self.first: Job | None = None
        self.fingerprints: list[Fingerprint] = []
        self.names_by_digest: dict[bytes, str] = {}
        self.all_events: Count | None = None
        self.tolerance = TOLERANCE
        self.heaviest_sumw2 = np.zeros(1 + len(variations))
        self.heaviest_job = np.zeros(1 + len(variations), int)

    @property
    def count(self) -> int:
        return len(self.fingerprints)

    def admit(self, job: Job) -> bool:
        """Refuse a job that does not fit the others. Return False for one with no events."""
        if job.events is not None and job.events.entries == 0:
            logging.getLogger("nnrw").warning("%s holds no events and is left out", job.name)
            return False
        if self.first is None:
            self.first, self.agreement, self.shared = job, Agreement(job), SharedEvents(job)
        _check_same_bins(self.first, job)
        own = fingerprint_of(job)
        if own.is_distinctive and own.digest in self.names_by_digest:
            raise NnrwError(
                f"{job.name}: is a copy of {self.names_by_digest[own.digest]} "
                "(or was made with the same seed); remove one of them"
            )
        self.names_by_digest[own.digest] = job.name
        if job.events is None:
            self.tolerance = UNCOUNTED_TOLERANCE
        counts = (sums.filled for sums in job.sums.values() if sums.filled)
        if events := job.events or max(counts, key=lambda count: count.entries, default=None):
            self._check_weights(job.name, events)
        self.fingerprints.append(own)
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
        check_no_merged_job(self.fingerprints)
        names = [own.name for own in self.fingerprints]
        self.shared.check(names, [own.entries for own in self.fingerprints])
        self.agreement.check(names)
        events = self.all_events
        if events:
            name = names[0] + (" and the other jobs" if len(names) > 1 else "")
            check_mean_weights(name, events, self.couplings, self.tolerance)
        if events is None or events.entries < MIN_JUDGED_EVENTS:
            return {}
        effective = events.effective_size
        reasons = {
            stream: f"one event in {names[self.heaviest_job[stream]]} has a huge weight"
            if np.isfinite(effective[stream])
            else "its event weights are all zero, or not finite"
            for stream in np.flatnonzero(~(effective > MIN_EFFECTIVE_SIZE)).tolist()
        }
        if 0 in reasons:
            raise NnrwError(f"the nominal stream is unusable: {reasons[0]}")
        return {self.variations[stream - 1]: reason for stream, reason in reasons.items()}

    def canonical_order(self) -> list[int]:
        """Return the jobs in an order that depends on their content alone."""
        return sorted(range(self.count), key=lambda job: self.fingerprints[job].digest)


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
