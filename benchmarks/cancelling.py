"""Bands, `validate` and `fit` on toy runs whose weights nearly cancel.

python -m benchmarks.cancelling [--runs 40]
"""

import argparse
import logging

import numpy as np
from nnrw_toy.start import EventWeights

import nnrw
from benchmarks.calibration import held_out_points, inside, true_values

EVENTS, TRUTH = 100_000, 0.114
CASES = (0.45, 20), (0.485, 20), (0.485, 1)
"""The share of negative weights, and the jobs."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    logging.getLogger("nnrw").setLevel(logging.ERROR)
    points = held_out_points(4)
    truth, data = true_values(points, 20 * EVENTS)[1:], nnrw.Toy((), TRUTH).run(20 * EVENTS, 77)
    print("negative  jobs  cancelled bins  inside: those, all  missed bins  fit pulls: mean, rms")
    for share, files in CASES:
        toy = nnrw.Toy(weights=EventWeights(negative_share=share))
        pulls, cancelled, fitted, missed = [], [], [], 0
        for seed in range(1, runs + 1):
            run = toy.run(EVENTS, seed, files)
            model = nnrw.train(run)
            bands = model.predict(*points.T, extrapolate=True)
            pulls.append((bands.value - truth) / bands.total_error)
            cancelled.append(truth < 2 * bands.total_error)
            found = nnrw.fit(model, data, scale_variation=1).alphas_mz
            fitted.append((found.value - TRUTH) / found.error)
            missed += nnrw.validate(run, modes="leave-one-out").summary["bins"]["missed"]
        pulls, cancelled = np.array(pulls), np.array(cancelled)
        print(
            f"{share:8.1%}{files:6d}{cancelled.mean():16.0%}{inside(pulls[cancelled]):14.0%}, "
            f"{inside(pulls):.0%}{missed:13d}{np.mean(fitted):+17.2f}, "
            f"{np.sqrt(np.mean(np.square(fitted))):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
