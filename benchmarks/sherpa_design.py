"""Which variations give the least error per CPU second.

    python -m benchmarks.sherpa_design FOLDER [--events 240000]

One run in FOLDER carries 100 candidates. A model trained on a subset predicts the physical
candidates that it did not see. They share its events, so what it misses is interpolation error,
given here in units of the Monte Carlo error. The greedy sets start from the six ends of the
ranges and always add the candidate that is predicted worst.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import qmc

from nnrw.cli.options import whole_number
from nnrw.sherpa import Setup, generate
from nnrw.sherpa.cards import read_card
from nnrw.sherpa.design import designed_set
from nnrw.sherpa.installation import find_installation
from nnrw.training.trainer import read_ratios, train_on

THRUST = "/NNRW_THRUST/thrust"
MIN_ENTRIES = 300
COST_PER_VARIATION = 0.01  # of an event without variations; see benchmarks.sherpa_speed
ENDS = ["shift:-0.012", "shift:0.012", "scale:0.25", "scale:4", "stretch:0.25", "stretch:4"]


def pool():
    """Return the candidates by kind. `stretch` is a scale factor without compensation."""
    shifts = [f"shift:{shift}" for shift in (-0.012, -0.008, -0.004, 0.004, 0.008, 0.012)]
    scales = [f"scale:{s}" for s in (0.25, 0.3, 0.37, 0.5, 0.7, 0.85, 1.2, 1.5, 2, 2.8, 4)]

    def plane(key, count, seed):
        points = qmc.Halton(2, seed=seed).random(count).tolist()
        points += [(0, 0), (0, 1), (1, 0), (1, 1)]
        return [f"shift:{0.024 * u - 0.012:.2g},{key}:{0.25 * 16**v:.2g}" for u, v in points]

    runnings = [
        f"shift:{0.024 * u - 0.012 + 0.006 * (w < 0.5):.2g},loops:{1 - 2 * (w < 0.5)},"
        f"stretch:{2.6**v:.2g}"
        for u, v, w in qmc.Halton(3, seed=2).random(14).tolist()
    ]
    bumps = [(0.4, 0.4), (0.9, 0.5), (2, 0.6), (6, 0.8), (25, 1), (150, 1.2), (2000, 1.5)]
    return {
        "single variations": shifts + scales,
        "both": plane("scale", 30, 1),
        "uncompensated": [f"stretch:{s}" for s in (0.25, 0.35, 0.5, 0.7, 1.4, 2, 4)]
        + plane("stretch", 10, 3),
        "runnings": runnings,
        "bumps": [f"bump:{h},at:{at},width:{width}" for at, width in bumps for h in (-0.25, 0.2)],
    }


def pool_ratios(folder, events):
    card = read_card("thrust", find_installation().major)
    card.remove_variations()
    card.add_variations([entry for kind in pool().values() for entry in kind])
    folder.mkdir(exist_ok=True)
    (folder / card.file_name).write_text(card.text(), encoding="utf-8")
    generate(Setup(folder / card.file_name, variations="card"), folder, events)
    return read_ratios(folder)


def misses(ratios, chosen):
    """Return each candidate's rms miss over the bins, in Monte Carlo errors."""
    names, bins = list(ratios.sources), ratios.histograms[THRUST]
    model = train_on(ratios.only(names[k] for k in chosen))
    predicted = model.predict(**model.queries.of_variations(ratios.couplings, names)).ratio.T
    error = np.hypot(ratios.errors(THRUST), bins.ratio * (bins.stats / bins.nominal)[:, None])
    return np.sqrt(np.mean(((predicted - bins.ratio) / error)[bins.entries >= MIN_ENTRIES] ** 2, 0))


def compare(ratios, events):
    kinds = pool()
    candidates = [entry for kind in kinds.values() for entry in kind]
    physical = len(candidates) - len(kinds["bumps"])
    sets = {"single variations": list(range(len(kinds["single variations"])))}
    greedy = [candidates.index(end) for end in ENDS]
    while len(greedy) < 40:
        greedy = [*greedy, int(np.argmax(misses(ratios, greedy)))]
        if len(greedy) % 5 == 0:
            sets[f"greedy {len(greedy)}"] = greedy
    sets["shipped"] = [candidates.index(entry) for entry in designed_set()]
    print("picks:", *(candidates[k] for k in greedy))
    print("set                size  rms miss  worst  error² x CPU at 10^6, 10^7 events")
    for name, chosen in sets.items():
        unseen = np.delete(misses(ratios, chosen)[:physical], [k for k in chosen if k < physical])
        squared = np.mean(unseen**2)
        # At worst, all of the miss stays as the events grow.
        cost = [
            (1 + squared * n / events) * (1 + COST_PER_VARIATION * len(chosen)) for n in (1e6, 1e7)
        ]
        print(
            f"{name:<19}{len(chosen):4d}{squared**0.5:10.3f}{unseen.max():7.2f}"
            f"{cost[0]:10.2f}{cost[1]:10.2f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=whole_number(1), default=240_000)
    args = parser.parse_args()
    compare(pool_ratios(args.folder, args.events), args.events)


if __name__ == "__main__":
    main()
