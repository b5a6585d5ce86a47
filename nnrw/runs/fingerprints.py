"""Fingerprints of jobs' contents, which show a copy of a job or a merger of several."""

import hashlib
from dataclasses import dataclass

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import SAME_COUNT, Job

FINGERPRINT_BINS = 128
"""A kilobyte per job. Least squares can tell the parts of a merger among about as many jobs."""
MERGED_CANDIDATES = 8
"""A merger is larger than its parts, so only the largest jobs are tried."""
MIN_ENTRIES = 100
"""Smaller jobs can agree with each other by chance."""
MIN_DISTINCT_ENTRIES, MIN_DISTINCT_SUMS = 8, 4
"""Fewer different numbers can be equal in two jobs by chance, or by design, as event counts are."""


@dataclass(frozen=True)
class Fingerprint:
    name: str
    digest: bytes
    entries: Array
    """Of all histograms' bins, folded into `FINGERPRINT_BINS`."""
    is_distinctive: bool
    """Whether an independent job could not have the same digest."""


def fingerprint_of(job: Job) -> Fingerprint:
    """Reduce a job to about a kilobyte."""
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
    is_distinctive = len(np.unique(content)) >= MIN_DISTINCT_SUMS and not folded.sum() < MIN_ENTRIES
    return Fingerprint(job.name, hashlib.sha256(content.tobytes()).digest(), folded, is_distinctive)


def check_no_merged_job(jobs: list[Fingerprint]) -> None:
    """Refuse a job whose entries are, bin by bin, the sum of some other jobs' entries."""
    if len({len(job.entries) for job in jobs}) > 1:
        return
    entries = np.array([job.entries for job in jobs])
    sizes = entries.sum(axis=1)
    for merged in np.argsort(-sizes)[:MERGED_CANDIDATES]:
        smaller = np.flatnonzero(sizes < sizes[merged])
        target = entries[merged]
        if len(smaller) < 2 or sizes[merged] < MIN_ENTRIES or np.count_nonzero(target) < 4:
            continue
        # Least squares finds any subset of few jobs; of many, the first so many are tried.
        solved = np.linalg.lstsq(entries[smaller].T, target, rcond=None)[0] > 0.5
        leading = np.cumsum(sizes[smaller]) <= sizes[merged] * (1 + SAME_COUNT)
        for parts in smaller[solved], smaller[leading]:
            if np.allclose(entries[parts].sum(axis=0), target, rtol=2 * SAME_COUNT, atol=0):
                raise NnrwError(
                    f"{jobs[merged].name}: is the merger of {len(parts)} other jobs here, "
                    f"{jobs[parts[0]].name} among them, so their events would count twice; "
                    "remove it and keep the parts"
                )
