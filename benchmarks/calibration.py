"""Does the 68% band hold 68%? Many independent toy runs against a truth of far higher statistics.

python -m benchmarks.calibration [--runs 40] [--events 100000] [--sherpa RUN]
"""

import argparse
from collections.abc import Callable

import numpy as np
from nnrw_toy import paper
from nnrw_toy.start import EventWeights

from nnrw.ratios.ratios import Ratios
from nnrw.runs.run import Run
from nnrw.runs.run_folder import job_files, read_run
from nnrw.toy.toy import Toy
from nnrw.training.options import TrainingOptions
from nnrw.training.trainer import train_on

WEIGHTED = EventWeights(widening=1.5, negative_share=0.1)


def separate_runs(events: int, seed: int) -> list[Run]:
    points = [(paper.ALPHAS_MZ, 1.0), *paper.VARIATIONS]
    return [
        Toy((), *point).run(events, 1000 * seed + number, files=1)
        for number, point in enumerate(points)
    ]


INPUTS: dict[str, Callable[[int, int], list[Run]]] = {
    "one file": lambda events, seed: [Toy().run(events, seed, files=1)],
    "20 jobs": lambda events, seed: [Toy().run(events, seed)],
    "8 jobs": lambda events, seed: [Toy().run(events, seed, files=8)],
    "separate runs": separate_runs,
    "weighted, one file": lambda events, seed: [Toy(weights=WEIGHTED).run(events, seed, files=1)],
    "weighted, 20 jobs": lambda events, seed: [Toy(weights=WEIGHTED).run(events, seed)],
    "weighted, 4 jobs": lambda events, seed: [Toy(weights=WEIGHTED).run(events, seed, files=4)],
}


def held_out_points(count: int, seed: int = 0) -> np.ndarray:
    """Return (2 * count, 2) random points in the trained ranges: on the axes, then between them."""
    rng = np.random.default_rng(seed)
    points = np.stack([rng.uniform(0.108, 0.124, 2 * count), 4 ** rng.uniform(-1, 1, 2 * count)], 1)
    points[: count // 2, 0], points[count // 2 : count, 1] = paper.ALPHAS_MZ, 1.0
    return points


def true_values(points: np.ndarray, events: int) -> np.ndarray:
    """Return the nominal's and each point's histograms, (1 + points, bins)."""
    run = Toy(list(map(tuple, points.tolist()))).run(events, seed=10**6)
    return np.concatenate([tally.value for tally in run.tallies.values()], axis=1)


def pulls(runs: list[Run], points: np.ndarray, truth: np.ndarray, seed: int) -> dict:
    """Return pulls (points, n) of the ratio, the value, and sums and differences of neighbours."""
    bands = train_on(Ratios.of(runs), TrainingOptions(seed=seed)).predict(
        *points.T, extrapolate=True
    )
    miss = bands.ratio - truth[1:] / truth[0]
    covariance = bands.covariance() / np.outer(bands.bins.nominal, bands.bins.nominal)
    scaled = np.eye(len(truth[0])) / bands.ratio_error[:, None, :]
    found = {
        "ratio": miss / bands.ratio_error,
        "value": (bands.value - truth[1:]) / bands.total_error,
    }
    for name, sign in ("sum of bins", 1), ("difference", -1):
        pair = scaled[:, 1:] + sign * scaled[:, :-1]
        variance = np.einsum("pib,pbc,pic->pi", pair, covariance, pair)
        found[name] = np.einsum("pib,pb->pi", pair, miss) / np.sqrt(variance)
    return found


def inside(pull: np.ndarray) -> float:
    return float(np.mean(np.abs(pull) < 1))


def report(name: str, found: list[dict]) -> None:
    cells = []
    for quantity in found[0]:
        on, between = np.split(np.stack([each[quantity] for each in found], axis=1), 2)
        cells.append(f"{inside(on):.1%} / {inside(between):.1%}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def sherpa_split(folder: str, size: int, splits: int = 40) -> np.ndarray:
    """Train on `size` jobs with some variations left out, and meet those in the other jobs."""
    files, rng, found = job_files(folder), np.random.default_rng(0), []
    for seed in range(splits):
        order = rng.permutation(len(files))
        ours, theirs = (
            Ratios.of([read_run(folder, files=[files[job] for job in part])])
            for part in (order[:size], order[size:])
        )
        names = rng.permutation(list(ours.sources)).tolist()
        held_out = theirs.only(names[: len(names) // 5])
        model = train_on(ours.only(names[len(names) // 5 :]), TrainingOptions(seed=seed))
        bands = model.predict(q_acc=held_out.couplings.q_acc, extrapolate=True)
        for path, bins in held_out.histograms.items():
            error = np.hypot(bands[path].ratio_error.T, held_out.errors(path))
            enough = np.minimum(bins.entries, ours.histograms[path].entries) >= 100
            found.append(((bands[path].ratio.T - bins.ratio)[enough] / error[enough]).ravel())
    return np.concatenate(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--sherpa", metavar="RUN", help="instead, split this run's jobs")
    args = parser.parse_args()
    if args.sherpa:
        jobs = len(job_files(args.sherpa))
        for size in sorted({1, jobs // 2, jobs * 3 // 4}):
            print(
                f"trained on {size} of {jobs} jobs: {inside(sherpa_split(args.sherpa, size)):.1%}"
            )
        return
    points = held_out_points(20)
    truth = true_values(points, 200 * args.events)
    print("Inside the band, on the training axes / between them:\n")
    print("| Input | Ratio | Value | Sum of neighbours | Difference |\n|---|---|---|---|---|")
    for number, (name, make) in enumerate(INPUTS.items()):
        seeds = range(number * args.runs + 1, (number + 1) * args.runs + 1)
        report(name, [pulls(make(args.events, seed), points, truth, seed) for seed in seeds])


if __name__ == "__main__":
    main()
