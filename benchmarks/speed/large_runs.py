"""Made-up runs with as many bins as a large analysis has, and 60 variations."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from nnrw_toy import paper

from nnrw.histograms.jobs import Job, Sums
from nnrw.histograms.observables import Binning, Observable
from nnrw.histograms.yoda_io import write
from nnrw.inputs.couplings_file import COUPLINGS_NAME, write_couplings
from nnrw.runs.run import Run, add_jobs
from nnrw.toy.toy import Toy

BINNING = Binning("d", (tuple(map(float, range(101))),))
COUPLINGS = Toy([*paper.GRID, (0.114, 1.0)]).couplings()
JOBS = 8


def _histograms(bins: int, job: int) -> Iterator[tuple[Observable, np.ndarray]]:
    """Yield YODA's five sums for (streams, slots): a Sudakov-like response, with smooth noise."""
    excess = np.vstack([np.zeros(60), COUPLINGS.q_acc - 1]) * np.sqrt(COUPLINGS.emission_density)
    noise = np.random.default_rng(job)
    for number in range(bins // BINNING.size):
        response = np.random.default_rng(number).normal(0, 0.5, (60, 102))
        entries = noise.poisson(1000, 102) * np.pad(np.ones(100), 1)
        mean = np.exp(excess @ (response + noise.normal(0, 1000**-0.5, (60, 102))))
        sumw2 = entries * mean**2 * np.exp((excess**2).sum(axis=1, keepdims=True))
        sums = np.broadcast_arrays(entries * mean, 0.0, sumw2, 0.0, entries)
        yield Observable(f"/LARGE/h{number}", BINNING), np.stack(sums, axis=-1)


def in_memory(bins: int) -> Run:
    def job(number: int) -> Job:
        sums = {
            h.path: Sums.of_histogram(h, s[..., 0], s[..., 2], s[0, :, 4], s[..., 0].sum(axis=1))
            for h, s in _histograms(bins, number)
        }
        return Job(f"job {number}", sums, None)

    return add_jobs("large", COUPLINGS, map(job, range(JOBS)), JOBS)


def on_disk(bins: int, folder: Path) -> Path:
    folder.mkdir()
    write_couplings(COUPLINGS, folder / COUPLINGS_NAME)
    streams = ["", *COUPLINGS.variations]
    for job in range(JOBS):
        items = [
            item
            for observable, sums in _histograms(bins, job)
            for item in write.normalised_histogram_objects(observable, streams, sums)
        ]
        for item in items:  # 7 digits, as Rivet writes them
            item.rmAnnotation("WriterDoublePrecision")
        write.write_objects(items, folder / f"job{job}.yoda")
    return folder
