"""Whether one job's events are the first events of a longer job, as with one seed for both.

No bin of the shorter job then holds more entries, and the two agree too well: with a share f of
the longer job's events, the variance of their difference is less by (1 - f) / (1 + f).
"""

from collections.abc import Sequence

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import SAME_COUNT, Job
from nnrw.runs.job_agreement import fills_per_event, is_once_per_event

MAX_BINS = 128
"""More are folded onto these, so that a job keeps a kilobyte."""
FALSE_ALARM = 5e-4
"""A bound per run, by Markov's inequality on the likelihood ratio."""
ROUNDING = 1 / (2 * np.pi)
"""Added to a variance, it keeps a Gaussian's estimate of a count's probability below 1."""


class SharedEvents:
    """Keeps each job's entries in one histogram that has an entry per event."""

    def __init__(self, first: Job) -> None:
        # Only then are the bins known to be independent. Those of a cut flow agree well anyway.
        bins = {
            path: np.count_nonzero(sums.entries)
            for path, sums in first.sums.items()
            if is_once_per_event(np.array(fills_per_event(first, sums)))
        }
        self.path = max(bins, key=bins.__getitem__, default=None)
        self.counts: list[Array] = []

    def add(self, job: Job) -> None:
        """Take the next job."""
        if self.path is None:
            return
        sums = job.sums[self.path]
        counts = np.bincount(np.arange(len(sums.entries)) % MAX_BINS, sums.entries)
        if sums.filled and is_once_per_event(np.array(fills_per_event(job, sums))):
            self.counts.append(np.append(counts, max(sums.filled.entries - counts.sum(), 0)))
        else:
            self.counts.append(np.zeros(len(counts) + 1))

    def check(self, names: Sequence[str], fingerprints: Sequence[Array]) -> None:
        """Refuse such a pair. A job's fingerprint is a sum over all of its histograms' entries."""
        if not self.counts:
            return
        counts = np.array(self.counts)
        sizes = counts.sum(axis=1)
        pairs, best = 0, (0.0, 0, 0)
        for short, size in enumerate(sizes):
            # Files carry 7 digits. Below half, even a shared start would hardly show.
            longer = np.flatnonzero((sizes > size * (1 + 2 * SAME_COUNT)) & (sizes < 2 * size))
            pairs += len(longer)
            longer = longer[np.all(counts[longer] >= counts[short], axis=1)]
            evidence = _log_likelihood_ratio(counts[short], counts[longer])
            for long, found in zip(
                longer[evidence > best[0]], evidence[evidence > best[0]], strict=True
            ):
                own, theirs = fingerprints[short], fingerprints[long]
                if own.shape == theirs.shape and np.all(own <= theirs):
                    best = max(best, (found, short, long))
        if pairs and best[0] > np.log(pairs / FALSE_ALARM):
            raise NnrwError(
                f"{names[best[1]]}: its events are the first of {names[best[2]]} (they were made "
                "with the same seed), and would count twice; remove the shorter one"
            )


def _log_likelihood_ratio(short: Array, longer: Array) -> Array:
    """Of shared events against independent ones, for each of the longer jobs."""
    share = short.sum() / longer.sum(axis=1, keepdims=True)
    expected = (short + longer) * share / (1 + share)
    shared, independent = (expected * (1 + sign * share) + ROUNDING for sign in (-1, 1))
    gain = np.log(independent / shared)
    misfit = (short - share * longer) ** 2 * (1 / shared - 1 / independent)
    return (np.sum(gain - misfit, axis=1) - gain.max(axis=1)) / 2  # the total fixes one bin
