"""A merged or NLO model, and Sherpa's own weights, against separate runs.

    python -m benchmarks.sherpa_merged CARD FOLDER [--events 500000] [--separate-events 200000]

CARD is `thrust-merged`, `thrust-nlo` or a path. The runs are kept in FOLDER, and only what is
missing is generated.
"""

import argparse
from pathlib import Path

import numpy as np

import nnrw
from benchmarks.sherpa_closure import MIN_ENTRIES, THRUST, cpu_seconds
from nnrw.cli.options import whole_number
from nnrw.sherpa import Setup, generate, prepare
from nnrw.sherpa.cards import read_card

CROSS_SECTION = "/_XSEC"
LIMIT = 1.3
CHECKS = {
    "a0.112": (0.112, 1, None),
    "a0.124": (0.124, 1, None),
    "s4": (0.118, 4, None),
    "me0.4": (0.118, 1, 0.4),
    "shower3": (0.118, 3, 1),
}
"""alphaS(mZ), the factor on mu², and the matrix element's if that is another."""
SHERPAS = {name: point for name, point in CHECKS.items() if point[2] is None}


def sherpas_own(card_name, folder, events, jobs):
    """Return a run with Sherpa's weights: no reweighting cutoff, and no hook that mends them."""
    card, path = read_card(card_name, 3), folder / "own.yaml"
    card.remove_variations()
    variations = [{"AlphaS(MZ)": a, "ScaleFactors": {"MuR2": s}} for a, s, _ in SHERPAS.values()]
    card.set("VARIATIONS", variations)
    path.write_text(card.text(), encoding="utf-8")
    setup = Setup(path, variations="card")
    as_run = prepare(setup, folder / "own") / card.file_name
    as_run.write_text(as_run.read_text("utf-8").replace("NNRWCouplings, ", ""), encoding="utf-8")
    generate(setup, folder / "own", events, jobs=jobs)
    return nnrw.read_run(folder / "own")


def chi2_per_bin(value, error, tally):
    used = tally.entries >= MIN_ENTRIES
    return np.mean((value - tally.value[0])[used] ** 2 / (error**2 + tally.error[0] ** 2)[used])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("card")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=whole_number(1), default=500_000)
    parser.add_argument("--separate-events", type=whole_number(1), default=200_000)
    parser.add_argument("--checks", nargs="+", choices=CHECKS, default=CHECKS)
    parser.add_argument("--jobs", type=whole_number(1))
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    weighted = args.folder / "weights"
    generate(Setup(args.card), weighted, args.events, jobs=args.jobs)
    model = nnrw.train(weighted)
    for name in args.checks:
        alphas_mz, scale, me_scale = CHECKS[name]
        setup = Setup(args.card, alphas_mz=alphas_mz, scale=scale, me_scale=me_scale)
        generate(setup, args.folder / name, args.separate_events, single_job=True)
    own = sherpas_own(args.card, args.folder, args.separate_events, args.jobs).tallies[THRUST]

    nominal, chi2s = model.predict(), []
    print("check     bins  chi2/bin  nominal's  Sherpa's   cross section's ratio: model, run")
    for name in args.checks:
        alphas_mz, scale, me_scale = CHECKS[name]
        tallies = nnrw.read_run(args.folder / name).tallies
        bands = model.predict(alphas_mz, scale, parameters={"me_scale": me_scale})
        truth, total, predicted = tallies[THRUST], tallies[CROSS_SECTION], bands[CROSS_SECTION]
        chi2s.append(chi2_per_bin(bands[THRUST].value, bands[THRUST].total_error, truth))
        blind = chi2_per_bin(nominal[THRUST].value, nominal[THRUST].stats, truth)
        stream = 1 + list(SHERPAS).index(name) if name in SHERPAS else 0
        sherpas = chi2_per_bin(own.value[stream], own.error[stream], truth) if stream else np.nan
        unit, stats = nominal[CROSS_SECTION].value[0], nominal[CROSS_SECTION].stats[0]
        print(
            f"{name:<10}{np.sum(truth.entries >= MIN_ENTRIES):4d}{chi2s[-1]:10.2f}{blind:11.1f}"
            f"{sherpas:10.2f}   {predicted.ratio[0]:.4f} +- {predicted.ratio_error[0]:.4f}, "
            f"{total.value[0, 0] / unit:.4f} +- {np.hypot(total.error[0, 0], stats) / unit:.4f}"
        )
    plain = np.mean([cpu_seconds(args.folder / name) for name in args.checks])
    cost = cpu_seconds(weighted) / args.events / (plain / args.separate_events)
    print(f"mean chi2/bin {np.mean(chi2s):.2f}; an event costs {cost:.2f} plain ones")
    if np.mean(chi2s) > LIMIT:
        raise SystemExit(f"closure needs a mean of {LIMIT} or less")


if __name__ == "__main__":
    main()
