"""Pulls of fits in which the model's noise dominates: many small models against one large run.

python -m benchmarks.fit.noisy_models [--experiments 200] [--sherpa FOLDER] [--hadrons RUN DATA]

`--sherpa` keeps 4 million events in FOLDER, which take 30 CPU minutes to make. `--hadrons` takes a
run of many jobs and a plain run, and trains on eight jobs at a time, and on single jobs.
"""

import argparse
import dataclasses
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from nnrw_toy.start import EventWeights

import nnrw
from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.histograms.observables import Binning, Observable
from nnrw.runs.run import Run, add_jobs
from nnrw.runs.run_folder import job_files
from nnrw.sherpa import Setup, generate

TOY_EVENTS = 3_000
TOY_TRUTHS = 0.109, 0.113, 0.123
TOY_POINTS = 0.118, 0.108, 0.111, 0.114, 0.121, 0.124
SHERPA_EVENTS = 10_000
SHERPA_TRUTHS = 0.107, 0.112, 0.123, 0.129
EDGES = np.linspace(0.58, 1, 43)
THRUST = Observable("/NNRW_THRUST/thrust", Binning("d", (tuple(EDGES.tolist()),)))


def pulls(models: Iterable[nnrw.Model], truths: dict[float, Run], **options: str) -> np.ndarray:
    """Return (models, truths, 3): the pull, the error and the chi2 per degree of freedom."""
    rows = []
    for model in models:
        fits = {a: nnrw.fit(model, run, scale_variation=1, **options) for a, run in truths.items()}
        rows.append(
            [
                ((f.alphas_mz.value - a) / f.alphas_mz.error, f.alphas_mz.error, f.chi2 / f.ndf)
                for a, f in fits.items()
            ]
        )
    return np.array(rows)


def report(name: str, found: np.ndarray) -> None:
    cells = (f"{pull.mean():+.2f}, {pull.std(ddof=1):.2f}" for pull in found[..., 0].T)
    errors = " ".join(f"{error:.4f}" for error in np.median(found[..., 1], axis=0))
    chi2 = " ".join(f"{value:.2f}" for value in found[..., 2].mean(axis=0))
    print(f"| {name} | {' | '.join(cells)} |  errors {errors}; chi2/ndf {chi2}", flush=True)


def toy_inputs(seed: int) -> dict[str, Callable[[], list[Run]]]:
    def separate(files: int) -> list[Run]:
        toys = enumerate(nnrw.Toy((), alphas) for alphas in TOY_POINTS)
        return [
            toy.run(TOY_EVENTS, 10**7 * files + 10 * seed + number, files, 1)
            for number, toy in toys
        ]

    signed = nnrw.Toy(weights=EventWeights(widening=1.5, negative_share=0.1))
    return {
        "weights, one file": lambda: [nnrw.Toy().run(TOY_EVENTS, seed, 1, 1)],
        "weights, 20 jobs": lambda: [nnrw.Toy().run(TOY_EVENTS, seed + 10**5, 20, 1)],
        "weights, 20 jobs, signed events": lambda: [
            signed.run(TOY_EVENTS, seed + 2 * 10**5, 20, 1)
        ],
        "separate runs, one file each": lambda: separate(1),
        "separate runs, 8 jobs each": lambda: separate(8),
    }


def toy(experiments: int) -> None:
    truths = {a: nnrw.Toy((), a).run(2_000_000, 10**6, 1) for a in TOY_TRUTHS}
    print(f"Toy, {TOY_EVENTS:,} events a run: mean and width at {TOY_TRUTHS}")
    for name in toy_inputs(0):
        models = [nnrw.train(toy_inputs(seed)[name](), seed=seed) for seed in range(experiments)]
        report(f"{name}, `N_em`", pulls(models, truths, select="N_em"))
        report(f"{name}, both", pulls(models, truths))


class Events:
    """A Sherpa run, event by event, to be cut into runs of any size."""

    def __init__(self, folder: Path, events: int, alphas: float | None = None) -> None:
        run = folder / (f"a{alphas:g}" if alphas else "weights")
        dump = run.with_name(f"{run.name}.events")
        if not dump.exists():
            dump.mkdir(parents=True)
            os.environ["NNRW_EVENTS"] = str(dump.resolve())
            analysis = str(Path(__file__).with_name("NNRW_EVENTS.cc"))
            generate(Setup("thrust", (analysis,), alphas_mz=alphas), run, events)
        self.name, self.couplings = run.name, nnrw.read_couplings(run / "couplings.yaml")
        rows = np.concatenate([np.fromfile(file, np.float32) for file in sorted(dump.iterdir())])
        rows = rows.reshape(-1, 2 + len(self.couplings.variations))
        self.slots = np.searchsorted(EDGES[:-1], rows[:, 0], side="right")
        self.weights = rows[:, 1:] / rows[0, 1]

    def run(self, part: int = 0, parts: int = 1, files: int = 1, size: int | None = None) -> Run:
        """Return one of so many disjoint parts, or its first `size` events."""
        chosen = np.array_split(np.arange(len(self.slots)), parts)[part][:size]
        jobs = map(self._job, np.array_split(chosen, files))
        return add_jobs(self.name, self.couplings, jobs, files)

    def _job(self, events: np.ndarray) -> Job:
        slots, weights = self.slots[events], self.weights[events].T.astype(float)
        sumw, sumw2, (entries,) = (
            np.array([np.bincount(slots, stream, len(EDGES) + 1) for stream in streams])
            for streams in (weights, weights**2, np.ones((1, len(events))))
        )
        sums = Sums.of_histogram(THRUST, sumw, sumw2, entries, sumw.sum(axis=1))
        count = Count(sumw.sum(axis=1), sumw2.sum(axis=1), len(events))
        return Job(f"from event {events[0]}", {THRUST.path: sums}, count)


def sherpa(folder: Path, experiments: int) -> None:
    weighted = Events(folder, 200 * SHERPA_EVENTS)
    plain = {alphas: Events(folder, 500_000, alphas) for alphas in SHERPA_TRUTHS}
    truths = {alphas: events.run() for alphas, events in plain.items()}
    print(f"Sherpa thrust: mean and width at {SHERPA_TRUTHS}")
    for name, files in ("one file", 1), ("16 jobs", 16):
        runs = (weighted.run(part, experiments, files) for part in range(experiments))
        report(f"weights, {name}", found := pulls(map(nnrw.train, runs), truths))
    # The whole sample and the plain runs have their own noise, which is in every pull.
    whole = pulls([nnrw.train(weighted.run(files=32))], truths)[0]
    common = whole[:, 0] * whole[:, 1] / np.median(found[..., 1], axis=0)
    print("| All those events as one model, in the same unit |", *(f"{c:+.2f} |" for c in common))
    weighted.weights = weighted.weights[:, :1]
    weighted.couplings = dataclasses.replace(weighted.couplings, variations={})
    size = 500_000 // experiments
    for name, files in ("one file each", 1), ("8 jobs each", 8):
        sets = (
            [events.run(part, experiments, files, size) for events in (weighted, *plain.values())]
            for part in range(experiments)
        )
        report(f"separate runs, {name}", pulls(map(nnrw.train, sets), truths))


def hadrons(folder: Path, data: Path) -> None:
    truth, files = nnrw.read_run(data), job_files(folder)
    truths = {truth.couplings.alphas_mz: truth}
    for size in 8, 1:
        parts = (files[first : first + size] for first in range(0, len(files) - size + 1, size))
        models = [nnrw.train(nnrw.read_run(folder, files=part)) for part in parts]
        report(f"{len(models)} models of {size} jobs", pulls(models, truths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=200)
    parser.add_argument("--sherpa", type=Path, metavar="FOLDER")
    parser.add_argument("--hadrons", type=Path, nargs=2, metavar=("RUN", "DATA"))
    args = parser.parse_args()
    logging.getLogger("nnrw").setLevel(logging.ERROR)
    if args.sherpa:
        sherpa(args.sherpa, args.experiments)
    elif args.hadrons:
        hadrons(*args.hadrons)
    else:
        toy(args.experiments)


if __name__ == "__main__":
    main()
