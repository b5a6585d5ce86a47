"""Wall-clock time and peak memory, and the table's rows."""

import statistics
import subprocess
import sys
import time
import timeit
from pathlib import Path
from typing import NamedTuple

HEADER = "| Work | nnrw | Peak memory | Baseline | Its time | Baseline / nnrw |\n|" + "---|" * 6

# A child inherits its parent's peak, so a small process in between starts and measures it.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None = None


def call(work, per: int = 1) -> Cost:
    """Time a call in this process, warm: the median of five rounds, or one if it is long."""
    start = time.perf_counter()
    work()
    if (first := time.perf_counter() - start) > 5:
        return Cost(first / per)
    timer = timeit.Timer(work)
    loops = timer.autorange()[0]
    return Cost(statistics.median(timer.repeat(5, loops)) / loops / per)


def process(*command, rounds: int = 1) -> Cost:
    """Time a whole process."""
    costs = []
    for _ in range(rounds):
        metered = [sys.executable, "-c", _METER, *map(str, command)]
        done = subprocess.run(metered, capture_output=True, encoding="utf-8")
        if done.returncode:
            sys.exit(done.stderr)
        costs.append(Cost(*map(float, done.stdout.split())))
    return statistics.median_low(costs)


def nnrw_process(*arguments, rounds: int = 1) -> Cost:
    return process(Path(sys.executable).with_name("nnrw"), *arguments, rounds=rounds)


def python_process(script: str, rounds: int = 1) -> Cost:
    return process(sys.executable, "-c", script, rounds=rounds)


def _time(seconds: float) -> str:
    factor, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * factor:.3g}'):g} {unit}"


def row(work: str, ours: Cost, baseline: str, theirs: Cost) -> str:
    memory = f"{ours.megabytes:.0f} MB" if ours.megabytes else ""
    ratio = f"{float(f'{theirs.seconds / ours.seconds:.3g}'):g}"
    cells = work, _time(ours.seconds), memory, baseline, _time(theirs.seconds), ratio
    return f"| {' | '.join(cells)} |"
