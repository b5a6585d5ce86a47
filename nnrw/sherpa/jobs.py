"""Splitting events into independent jobs, and telling which are done."""

import hashlib
import math
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from nnrw.base.errors import NnrwError
from nnrw.histograms.yoda_io.file import YodaFile, refuse_hdf5
from nnrw.histograms.yoda_io.job_reader import JobReader
from nnrw.inputs.run_setup import Level

WANTED_JOBS = 16
"""A jackknife takes 8 jobs, and validation one in each half of the run."""
MIN_EVENTS = 1_000
"""Per job, because Sherpa takes a second to start."""
BYTES_PER_EVENT = {"parton": 300, "hadron": 1_000}
"""Of a job's file, unpacked: writing, reading and merging so many takes less than a third of
an event's time."""
TYPICAL_EVENTS, MANY_JOBS = 50_000, 256
"""A large run has more jobs, which keep more cores busy, up to a number that is quick to read."""
MAX_EVENTS = 1_000_000
"""Per job, so that an interruption loses minutes."""
MAX_TOTAL = 10**11
"""Per seed: 100,000 files."""


@dataclass(frozen=True)
class PlannedJob:
    """One Sherpa process. Its name stands for its random numbers, so none can count twice."""

    seed: int
    number: int
    events: int

    @property
    def name(self) -> str:
        return f"seed{self.seed}-{self.number:03d}"

    def sherpa_seeds(self, identity: Mapping[str, str]) -> list[int]:
        """Return Sherpa's four seeds. Runs of different set-ups are independent too."""
        key = repr((sorted(identity.items()), self.seed, self.number))
        words = struct.unpack_from("<4I", hashlib.sha256(key.encode()).digest())
        return [word % (2**31 - 1) + 1 for word in words]


def least_events(file_bytes: int, level: Level | None) -> int:
    """Return how many events make a job worth its start, and its file of this size.

    It goes by no clock, so that a command gives the same events on every machine.
    """
    return max(MIN_EVENTS, file_bytes // BYTES_PER_EVENT[level or "hadron"])


def plan_jobs(
    events: int, seed: int, done: Mapping[int, int], least: int = MIN_EVENTS
) -> list[PlannedJob]:
    """Return the jobs that bring a seed to `events`, given the events of each finished number.

    The split depends on neither the cores nor any interruption, and so neither does the result.
    """
    if events > MAX_TOTAL:
        raise NnrwError(f"{events} events are more than the limit of {MAX_TOTAL:.0e}")
    jobs = max(
        1,
        min(events // least, WANTED_JOBS),
        min(events // max(least, TYPICAL_EVENTS), MANY_JOBS),
        -(-events // MAX_EVENTS),
    )
    size = -(-events // jobs)
    free = (number for number in count(1) if number not in done)
    return [
        PlannedJob(seed, next(free), min(size, left))
        for left in range(events - sum(done.values()), 0, -size)
    ]


def finished_jobs(folder: Path, seed: int) -> dict[int, int]:
    """Return the events in each of a seed's job files, by job number."""
    names = (
        re.fullmatch(rf"seed{seed}-(\d+)\.yoda(\.gz|\.h5)?", path.name) for path in folder.iterdir()
    )
    return {int(name[1]): count_events(folder / name[0]) for name in names if name}


def count_events(path: Path) -> int:
    """Return the number of events in a job's file."""
    try:
        events = JobReader(YodaFile(path), [""]).events
        if events is None or not math.isfinite(events.entries):
            raise NnrwError(f"{path}: has no event count")
    except NnrwError as error:
        refuse_hdf5(path)  # which is to be converted, not deleted
        raise NnrwError(f"{error}; delete it to have that job run again") from None
    return round(events.entries)
