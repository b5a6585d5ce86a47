"""The toy's cutoff as a plain parameter: the band's coverage, and the pulls of fits.

python -m benchmarks.plain_parameter [--models 40]

Each model has the paper's weights at the nominal, and separate runs at other cutoffs.
"""

import argparse
import logging

import numpy as np
from nnrw_toy import paper

import nnrw

EVENTS, TRUTH_EVENTS = 100_000, 3_000_000
DESIGNS = {
    "4 plain runs": ((0.5, 0.7, 1.4, 2.0), ()),
    "2 plain runs": ((0.5, 2.0), ()),
    "4 runs with weights": ((0.5, 0.7, 1.4, 2.0), paper.VARIATIONS),
}
POINTS = 10
"""On the cutoff's axis, and as many again with another alphaS and scale factor."""


def contents(run):
    tallies = run.tallies.values()
    return [np.concatenate([getattr(t, name)[0] for t in tallies]) for name in ("value", "error")]


def main(models: int) -> None:
    rng, seeds = np.random.default_rng(7), iter(range(10_000, 10**6))
    points = {
        "alphas": np.r_[np.full(POINTS, 0.118), rng.uniform(0.110, 0.123, POINTS)],
        "scale": np.r_[np.ones(POINTS), 2 ** rng.uniform(-1, 1, POINTS)],
        "cutoff": 2 ** rng.uniform(-1, 1, 2 * POINTS),
    }
    truths = [
        nnrw.Toy((), a, s, cutoff=c).run(TRUTH_EVENTS, next(seeds))
        for a, s, c in zip(*points.values(), strict=True)
    ]
    truth, truth_error = np.transpose(list(map(contents, truths)), (1, 0, 2))
    print("| Beside the weights | Inside, on the axis | Off it | Pulls of alphaS | Of the cutoff |")
    for design, (cutoffs, variations) in DESIGNS.items():
        inside, pulls = [], []
        for _ in range(models):
            toys = [nnrw.Toy(), *(nnrw.Toy(variations, cutoff=c) for c in cutoffs)]
            model = nnrw.train([toy.run(EVENTS, next(seeds)) for toy in toys])
            bands = model.predict(parameters=points)
            inside.append(np.abs(bands.value - truth) < np.hypot(bands.total_error, truth_error))
            true = {"alphas": rng.uniform(0.112, 0.122), "cutoff": 2 ** rng.uniform(-0.6, 0.6)}
            data = nnrw.Toy((), true["alphas"], cutoff=true["cutoff"]).run(EVENTS, next(seeds))
            found = nnrw.fit(model, data, free="cutoff", scale_variation=1).parameters
            pulls.append([(found[name].value - x) / found[name].error for name, x in true.items()])
        cells = [f"{np.mean(part):.0%}" for part in np.split(np.array(inside), 2, axis=1)]
        cells += [f"{column.mean():+.2f}; {column.std():.2f}" for column in np.transpose(pulls)]
        print(f"| {design} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=40)
    main(parser.parse_args().models)
