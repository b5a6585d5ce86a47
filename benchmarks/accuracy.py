"""Accuracy on a `thrust-paper` run beside Apprentice, and closure against separate runs.

python -m benchmarks.accuracy RUN [SEPARATE_RUN...]

The run's first 20 variations must be the paper's Table 1. The others are the controls.
docs/benchmarks.md gives the commands that make the runs.
"""

import argparse

import numpy as np

import nnrw
from benchmarks.peers import apprentice_fits, parameters
from nnrw.training.trainer import read_ratios, train_on

MIN_ENTRIES = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("separate_runs", nargs="*")
    args = parser.parse_args()
    ratios = read_ratios(args.run)
    ((path, bins),) = ratios.histograms.items()
    table_1, controls = (
        ratios.only(list(ratios.sources)[:20]),
        ratios.only(list(ratios.sources)[20:]),
    )
    points, truth = parameters(controls.couplings), controls.histograms[path].ratio
    single = (points[:, 0] == ratios.couplings.alphas_mz) | (points[:, 1] == ratios.couplings.scale)
    model = train_on(table_1)
    predictions = {
        "nnrw": model.predict(*points.T).ratio.T,
        "nnrw, given the dumped curves": model.predict(q_acc=controls.couplings.q_acc).ratio.T,
    }
    for order in range(1, 6):  # order 6 has more coefficients than there are points
        fits = apprentice_fits(table_1, order)
        predictions[f"Apprentice, order {order}"] = np.array([[f(x) for x in points] for f in fits])
    print("| Trained on Table 1 | rms error, single-parameter | simultaneous |\n|---|---|---|")
    for name, prediction in predictions.items():
        miss = (prediction / truth - 1)[bins.entries >= MIN_ENTRIES]
        errors = (np.sqrt(np.mean(miss[:, part] ** 2)) for part in (single, ~single))
        print("| {} | {:.3%} | {:.2%} |".format(name, *errors))
    model = train_on(ratios)
    for run in map(nnrw.read_run, args.separate_runs):
        bands, tally = (
            model.predict(run.couplings.alphas_mz, run.couplings.scale),
            run.tallies[path],
        )
        pulls = (bands.value - tally.value[0]) / np.hypot(bands.total_error, tally.error[0])
        print(f"{run.name}: chi2 per bin {np.nanmean(pulls**2):.2f}")


if __name__ == "__main__":
    main()
