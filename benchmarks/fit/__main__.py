"""Closure, pulls and speed of the fit.

python -m benchmarks.fit [--samples FOLDER] [--experiments 400]

The folder holds the run `weights`, and separate runs `rerun_*` at other couplings.
docs/benchmarks.md gives the commands that make them.
"""

import argparse
import logging
import resource
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import nnrw
from nnrw.fitting import fit
from nnrw.runs.run_folder import run_folders
from nnrw.sherpa import Setup, generate, prepare
from nnrw.training.options import TrainingOptions
from nnrw.training.trainer import read_ratios, train_on

TRUTH = 0.114
MODEL_EVENTS = 20_000
DATA_EVENTS = 2_000, 20_000, 200_000
FITS = {
    "t_lead": {"select": "t_lead"},
    "N_em": {"select": "N_em"},
    "both": {},
    "both, scale free": {"free": "scale"},
}


def pulls(experiments: int) -> None:
    """Each pseudo-experiment has its own training run, model and data."""
    found = defaultdict(list)
    for seed in range(experiments):
        model = train_on(
            read_ratios(nnrw.Toy().run(MODEL_EVENTS, seed, jobs=1)), TrainingOptions(seed=seed)
        )
        for number, events in enumerate(DATA_EVENTS, start=1):
            toy = nnrw.Toy(variations=(), alphas_mz=TRUTH)
            data = toy.run(events, number * 10**6 + seed, files=1, jobs=1)
            for name, options in FITS.items():
                result = fit(model, data, scale_variation=1, **options)
                a = result.alphas_mz
                found[events, name].append(((a.value - TRUTH) / a.error, result.chi2, result.ndf))
    print(f"Pulls of alphaS(mZ) = {TRUTH}: {experiments} toy models of {MODEL_EVENTS:,} events")
    print(
        f"(a mean is known to {experiments**-0.5:.2f}, a width to {(2 * experiments) ** -0.5:.2f})"
    )
    print("data events  histograms          mean  width  chi2/ndf")
    for (events, name), rows in found.items():
        pull, chi2, ndf = np.transpose(rows)
        print(
            f"{events:>11,}  {name:<17} {pull.mean():+6.2f} {pull.std(ddof=1):6.2f} "
            f"{chi2.sum() / ndf.sum():9.2f}"
        )


def closure(model: nnrw.Model, reruns: list[Path]) -> None:
    print("Closure on separate Sherpa runs")
    for folder in run_folders(reruns):
        truth = nnrw.read_couplings(folder / "couplings.yaml")
        for label, options in ("fixed", {"scale": truth.scale}), ("free", {"free": "scale"}):
            result = fit(model, folder, **options)
            a, s = result.alphas_mz, result.scale
            print(
                f"{folder.name}, scale {label}: {a.value:.5f} +- {a.error:.5f}, "
                f"pull {(a.value - truth.alphas_mz) / a.error:+.2f}, s = {s.value:.2f} +- "
                f"{s.error:.2f}, chi2/ndf {result.chi2:.1f}/{result.ndf}"
                + f", {len(result.warnings)} warnings"
                * bool(result.warnings)
            )


def sherpa_seconds_per_event() -> float:
    """Time two plain runs of the `thrust` card, so that the start-up cancels."""
    seconds, sizes = [], (1_000, 6_000)
    with tempfile.TemporaryDirectory() as folder:
        setup = Setup("thrust", variations="none")
        prepare(setup, folder)
        for seed, events in enumerate(sizes):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            generate(setup, folder, events, seed, single_job=True)
            seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return (seconds[1] - seconds[0]) / (sizes[1] - sizes[0])


def speed(model: nnrw.Model, data: Path) -> None:
    events, per_event = model.provenance["runs"][0]["events"], sherpa_seconds_per_event()
    print(f"Speed, reading the data included. Sherpa: {1e3 * per_event:.2f} CPU ms an event")
    for free in "alphas", "scale":
        times = []
        for _ in range(7):
            start = time.perf_counter(), time.process_time()
            result = fit(model, data, free=free)
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        hours = result.evaluations * events * per_event / 3600
        wall, cpu = np.median(times, axis=0)
        print(
            f"free {free}: {wall:.3f} s ({cpu:.3f} CPU s) for {result.evaluations} evaluations; "
            f"as Sherpa runs of {events:,} events, {hours:.0f} CPU hours"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=Path, metavar="FOLDER", help="for closure and speed")
    parser.add_argument("--experiments", type=int, default=400, help="0 leaves the pulls out")
    args = parser.parse_args()
    logging.getLogger("nnrw").setLevel(logging.ERROR)
    if args.samples:
        model, reruns = nnrw.train(args.samples / "weights"), sorted(args.samples.glob("rerun_*"))
        closure(model, reruns)
        speed(model, reruns[0])
    if args.experiments:
        pulls(args.experiments)


if __name__ == "__main__":
    main()
