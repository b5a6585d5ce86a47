"""Which variations give the least error per CPU second.

    python -m benchmarks.sherpa_design FOLDER [--events 240000]

One run in FOLDER carries 78 candidates. A model trained on a subset predicts the physical
candidates that it did not see. They share its events, so what it misses is interpolation error,
given here in units of the Monte Carlo error. The greedy sets start from the four ends of the
ranges and always add the candidate that is predicted worst.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import qmc

from nnrw.cli.options import whole_number
from nnrw.sherpa import Setup, generate
from nnrw.sherpa.cards import read_card
from nnrw.sherpa.design import DESIGN, Curve, Design
from nnrw.sherpa.installation import find_installation
from nnrw.training.trainer import read_ratios, train_on

THRUST = "/NNRW_THRUST/thrust"
AXES, PHYSICAL = 14, 64  # the pool starts with single variations and ends with bumps
MIN_ENTRIES = 300
COST_PER_VARIATION = 0.03  # of an event without variations; see benchmarks.sherpa_speed


def pool():
    """Return the candidates: parameter points, other runnings, and bumps on the nominal."""
    axes = [(shift, 1.0) for shift in (-0.012, -0.008, -0.004, 0.004, 0.008, 0.012)]
    axes += [(0.0, scale) for scale in (0.45, 0.55, 0.7, 0.85, 1.2, 1.5, 1.85, 2.2)]
    both = [
        (round(0.024 * u - 0.012, 4), round(0.45 * (2.2 / 0.45) ** v, 2))
        for u, v in qmc.Halton(2, seed=1).random(26).tolist()
    ]
    runnings = [
        Curve(round(0.024 * u - 0.012 + 0.006 * (w < 1 / 3), 4), int(3 * w) - 1, round(2.6**v, 2))
        for u, v, w in qmc.Halton(3, seed=2).random(24).tolist()
    ]
    bumps = [
        Curve(bump=(height, centre, width))
        for centre, width in (
            (0.4, 0.4),
            (0.9, 0.5),
            (2, 0.6),
            (6, 0.8),
            (25, 1),
            (150, 1.2),
            (2000, 1.5),
        )
        for height in (-0.25, 0.2)
    ]
    return Design((*axes, *both), (*runnings, *bumps))


class PoolSetup(Setup):
    design = pool()


def pool_ratios(folder, events):
    card = read_card("thrust", find_installation().major)
    card.remove_variations()
    folder.mkdir(exist_ok=True)
    (folder / card.file_name).write_text(card.text(), encoding="utf-8")
    generate(PoolSetup(folder / card.file_name), folder, events)
    return read_ratios(folder)


def misses(ratios, chosen):
    """Return each candidate's rms miss over the bins, in Monte Carlo errors."""
    names, bins = list(ratios.sources), ratios.histograms[THRUST]
    model = train_on(ratios.only(names[k] for k in chosen))
    predicted = model.predict(q_acc=ratios.couplings.q_acc, extrapolate=True).ratio.T
    error = np.hypot(ratios.errors(THRUST), bins.ratio * (bins.stats / bins.nominal)[:, None])
    return np.sqrt(np.mean(((predicted - bins.ratio) / error)[bins.entries >= MIN_ENTRIES] ** 2, 0))


def compare(ratios, events):
    candidates = [*pool().shifts_and_scales, *pool().curves]
    sets = {"single variations": list(range(AXES)), "bumps": list(range(PHYSICAL, len(candidates)))}
    greedy = [candidates.index(end) for end in ((-0.012, 1), (0.012, 1), (0, 0.45), (0, 2.2))]
    while len(greedy) < 40:
        greedy = [*greedy, int(np.argmax(misses(ratios, greedy)))]
        if len(greedy) % 5 == 0:
            sets[f"greedy {len(greedy)}"] = greedy
    sets["shipped"] = [candidates.index(one) for one in (*DESIGN.shifts_and_scales, *DESIGN.curves)]
    print("set                size  rms miss  worst  error² x CPU at 10^6, 10^7 events")
    for name, chosen in sets.items():
        unseen = np.delete(misses(ratios, chosen)[:PHYSICAL], [k for k in chosen if k < PHYSICAL])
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
