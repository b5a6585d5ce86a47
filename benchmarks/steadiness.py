"""How far does the band move with the training seed, and is it the band of many replicas?

python -m benchmarks.steadiness [--seeds 10] [RUN ...]

Without run folders, it makes toy runs.
"""

import argparse
import logging
from collections.abc import Callable

import numpy as np

from benchmarks.calibration import separate_runs
from nnrw import Model, NnrwError, Toy
from nnrw.ratios.ratios import Ratios
from nnrw.runs.run import Run
from nnrw.training.options import MAX_REPLICAS, TrainingOptions
from nnrw.training.trainer import read_ratios, train_on

EVENTS = 100_000
POPULATED = 100
"""The entries that a bin must have to count."""
INPUTS: dict[str, Callable[[], list[Run]]] = {
    "toy, 3 jobs": lambda: [Toy().run(EVENTS, 1, files=3)],
    "toy, 64 jobs": lambda: [Toy().run(EVENTS, 1, files=64)],
    "toy, separate runs": lambda: separate_runs(EVENTS, 1),
    "toy, with the cutoff": lambda: [
        Toy().run(EVENTS, 1),
        *(Toy((), cutoff=c).run(EVENTS, 2 + n) for n, c in enumerate((0.5, 0.7, 1.4, 2.0))),
    ],
}


def accepted_queries(model: Model, count: int = 60) -> dict[str, list[dict]]:
    """Return `count` random queries of each kind, all of which the model accepts."""
    rng, parameters, run = np.random.default_rng(5), model.parameters, model.couplings

    def point(ranges: dict, share: float = 1.0) -> dict:
        logs = {n: np.log(np.divide(ends, parameters[n].nominal)) for n, ends in ranges.items()}
        moved = {n: parameters[n].nominal * np.exp(share * rng.uniform(*logs[n])) for n in logs}
        return {"parameters": moved}

    def curve() -> dict:
        knots = rng.normal(0, rng.uniform(0.02, 0.1), rng.integers(2, 9))
        position = np.linspace(0, len(knots) - 1, len(run.mu2))
        return {"q_acc": np.exp(np.interp(position, np.arange(len(knots)), knots))}

    def is_accepted(query: dict) -> bool:
        try:
            model.central(**query)
        except NnrwError:
            return False
        return True

    accepted = model.inputs.accepted
    axes = [{name: ends} for name, ends in accepted.items()]
    kinds = {
        "trained range": lambda: point({name: one.trained for name, one in parameters.items()}),
        "accepted range": lambda: point(accepted),
        "axes": lambda: point(axes[rng.integers(len(axes))]),
        "near the nominal": lambda: point(accepted, 10 ** rng.uniform(-3, -1)),
        "free-form": curve,
    }
    return {
        kind: list(filter(is_accepted, (draw() for _ in range(10 * count))))[:count]
        for kind, draw in kinds.items()
    }


def errors(model: Model, queries: dict[str, list[dict]]) -> dict[str, np.ndarray]:
    """Return `ratio_error` as (points, populated bins), for each kind of query."""
    populated = model.bins.trained & (model.bins.entries >= POPULATED)
    return {
        kind: np.array([model.predict(**query).ratio_error[populated] for query in some])
        for kind, some in queries.items()
    }


def report(name: str, ratios: Ratios, seeds: int) -> None:
    many = train_on(ratios, TrainingOptions(replicas=MAX_REPLICAS, seed=0))
    queries = accepted_queries(many)
    found = [
        errors(train_on(ratios, TrainingOptions(seed=seed)), queries)
        for seed in range(1, seeds + 1)
    ]
    for kind, reference in errors(many, queries).items():
        bands = np.array([one[kind] for one in found])
        moves = bands.max(axis=0) / bands.min(axis=0) - 1
        low, middle, high = np.quantile(bands / reference, [0.01, 0.5, 0.99])
        print(
            f"| {name} | {kind} | {np.median(moves):.1%}, {moves.max():.1%} | "
            f"{np.mean(moves > 0.1):.2%} | {low:.2f}, {middle:.2f}, {high:.2f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("runs", nargs="*", metavar="RUN")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print("| Input | Points | Moves: median, most | By over 10% | Over 1,000's: 1%, 50%, 99% |")
    for folder in args.runs:
        report(folder, read_ratios(folder), args.seeds)
    for name in () if args.runs else INPUTS:
        report(name, Ratios.of(INPUTS[name]()), args.seeds)


if __name__ == "__main__":
    main()
