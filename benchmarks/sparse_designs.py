"""Does the 68% band hold 68% when training has few variations?

python -m benchmarks.sparse_designs [--designs 10] [--events 1000000] [--separate | --sherpa RUN]

Each design is drawn at random, and is asked for all the other points that it accepts.
"""

import argparse
from collections.abc import Iterator
from functools import cache

import numpy as np
from nnrw_toy import paper

from nnrw.base.errors import NnrwError
from nnrw.ratios.ratios import Ratios
from nnrw.runs.run_folder import job_files, read_run
from nnrw.toy.toy import Toy
from nnrw.training.options import TrainingOptions
from nnrw.training.trainer import train_on

MIN_ENTRIES = 300
# name: the sides of the nominal on which alphaS and the scale are varied, with 0 for either
KINDS = {
    "1 alphaS, 1 scale": ([0], [0]),
    "alphaS up and down": ([1, -1], []),
    "scale up and down": ([], [1, -1]),
    "2 alphaS up": ([1, 1], []),
    "alphaS up and down, 1 scale": ([1, -1], [0]),
    "1 alphaS, scale up and down": ([0], [1, -1]),
    "both up and down": ([1, -1], [1, -1]),
    "3 alphaS, 2 scales up": ([0] * 3, [1, 1]),
    "6 alphaS, 1 scale": ([0] * 6, [0]),
    "1 alphaS, 6 scales": ([0], [0] * 6),
}


def drawn(kind: str, points: np.ndarray, nominal: tuple, rng: np.random.Generator) -> list[int]:
    """Choose a design of this kind among the `points` (n, 2) that vary one parameter."""
    side, chosen = np.sign(points - nominal), []
    for axis, wanted in enumerate(KINDS[kind]):
        on_axis = (side[:, 1 - axis] == 0) & (side[:, axis] != 0)
        for sign in wanted:
            free = np.setdiff1d(np.flatnonzero(on_axis & (side[:, axis] * sign >= 0)), chosen)
            chosen.append(int(rng.choice(free)))
    return chosen


@cache
def errors_of(ratios: Ratios) -> np.ndarray:
    return np.concatenate([ratios.errors(path) for path in ratios.histograms])


def pulls(model, truths: Ratios, rows) -> Iterator[np.ndarray]:
    """Yield per accepted row the ratio's pulls, the band's share of their variance, the miss."""
    truth, entries = (
        np.concatenate([getattr(bins, name) for bins in truths.histograms.values()])
        for name in ("ratio", "entries")
    )
    errors = errors_of(truths)
    enough = np.minimum(entries, model.bins.entries) >= MIN_ENTRIES
    for row in rows:
        try:
            bands = model.predict(q_acc=truths.couplings.q_acc[row])
        except NnrwError:
            continue
        error = np.hypot(bands.ratio_error, errors[:, row])[enough]
        miss = (bands.ratio - truth[:, row])[enough]
        yield np.stack([miss / error, (bands.ratio_error[enough] / error) ** 2, miss])


def toy_points(rng: np.random.Generator, count: int) -> np.ndarray:
    """Return 3 * count points around the paper's ranges: on either axis, then between them."""
    alphas, scale = rng.uniform(0.104, 0.128, 3 * count), 5 ** rng.uniform(-1, 1, 3 * count)
    alphas[:count], scale[count : 2 * count] = paper.ALPHAS_MZ, 1.0
    return np.stack([alphas, scale], axis=1)


def toy_design(kind: str, truths: Ratios, events: int, separate: bool, rng: np.random.Generator):
    """Train on a run or runs of their own, whose points are among the paper's."""
    nominal = paper.ALPHAS_MZ, 1.0
    points = [paper.VARIATIONS[k] for k in drawn(kind, np.array(paper.VARIATIONS), nominal, rng)]
    toys = [Toy((), *point) for point in (nominal, *points)] if separate else [Toy(points)]
    runs = [toy.run(events, int(rng.integers(2**31))) for toy in toys]
    model = train_on(Ratios.of(runs), TrainingOptions(seed=int(rng.integers(2**31))))
    return list(pulls(model, truths, range(len(truths.sources))))


def sherpa_design(kind: str, own: Ratios, other: Ratios, rng: np.random.Generator):
    """Train on one half of a run's jobs, and meet the unseen variations in the other half."""
    variations, names = own.couplings.variations.values(), list(own.sources)
    nominal = own.couplings.alphas_mz, own.couplings.scale
    points = np.array([(v.alphas_mz, v.scale) if v.scale else nominal for v in variations])
    chosen = drawn(kind, points, nominal, rng)
    model = train_on(
        own.only(names[k] for k in chosen), TrainingOptions(seed=int(rng.integers(2**31)))
    )
    return list(pulls(model, other, np.delete(np.arange(len(names)), chosen)))


def report(name: str, designs: list) -> None:
    found = [np.hstack(design) for design in designs if design]
    pull, share, miss = np.hstack(found)
    inside = [np.mean(np.abs(design[0]) < 1) for design in found]
    print(
        f"| {name} | {sum(map(len, designs)) / len(designs):.0f} | {np.mean(inside):.0%} "
        f"| {min(inside):.0%} | {np.mean(np.abs(pull) > 3):.1%} | {np.median(np.abs(miss)):.2%} "
        f"| {np.median(share):.0%} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", type=int, default=10)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--separate", action="store_true", help="train on separate toy runs")
    parser.add_argument("--sherpa", metavar="RUN", help="instead, halve this run's jobs")
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)
    print("| Design | Points | Inside | Worst design | Beyond 3 | Median miss | Band's share |")
    print("|---|---|---|---|---|---|---|")
    if args.sherpa:
        files = job_files(args.sherpa)
        halves = [Ratios.of([read_run(args.sherpa, files=files[first::2])]) for first in (0, 1)]
        for kind in KINDS:
            turns = (halves[:: 1 if turn % 2 else -1] for turn in range(args.designs))
            report(kind, [sherpa_design(kind, *pair, rng) for pair in turns])
        return
    points = list(map(tuple, toy_points(rng, 20).tolist()))
    truths = Ratios.of([Toy(points).run(10 * args.events, int(rng.integers(2**31)))])
    for kind in KINDS:
        designs = range(args.designs)
        report(kind, [toy_design(kind, truths, args.events, args.separate, rng) for _ in designs])


if __name__ == "__main__":
    main()
