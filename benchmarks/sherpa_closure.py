"""A model from one `thrust` run against separate Sherpa runs that it never saw.

    python -m benchmarks.sherpa_closure FOLDER [--events 1e6] [--separate-events 200000]

The runs are kept in FOLDER, and only what is missing is generated. Run it with the Python of the
environment whose Sherpa is to be tested.
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np

import nnrw
from nnrw.cli.options import whole_number
from nnrw.sherpa import Setup, generate
from nnrw.sherpa.cards import read_card
from nnrw.sherpa.installation import find_installation

THRUST = "/NNRW_THRUST/thrust"
MIN_ENTRIES = 25  # in the separate run, for its error to be Gaussian
MEAN_LIMIT, WORST_LIMIT = 1.2, 1.7

# name: alphaS(mZ), factor on mu², loops, CMW
CHECKS = {
    "a0.112": (0.112, 1.0, 2, True),
    "a0.123": (0.123, 1.0, 2, True),
    "s0.6": (0.118, 0.6, 2, True),
    "s1.7": (0.118, 1.7, 2, True),
    "a0.121_s0.8": (0.121, 0.8, 2, True),
    "a0.111_s1.5": (0.111, 1.5, 2, True),
    "a0.127_s1.3": (0.127, 1.3, 2, True),
    "one_loop": (0.118, 1.0, 1, True),
    "three_loops": (0.118, 1.0, 3, True),
    "cmw_off": (0.118, 1.0, 2, False),
}


def separate_run(name, folder, events, jobs):
    """Make or resume the plain run of one check."""
    alphas_mz, scale, loops, cmw = CHECKS[name]
    card = read_card("thrust", find_installation().major)
    card.remove_variations()
    card.set("SCALE_SCHEME", None, shower=True)  # the truth is Sherpa as it comes
    card.set("ORDER_ALPHAS", loops - 1)
    card.set("KFACTOR_SCHEME", int(cmw), shower=True)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / card.file_name
        path.write_text(card.text(), encoding="utf-8")
        generate(Setup(path, alphas_mz=alphas_mz, scale=scale), folder / name, events, jobs=jobs)
    return folder / name


def cpu_seconds(folder):
    """Add up what Sherpa itself logs for each job, in whole seconds that it rounds down."""
    names = [path.name.removesuffix(".yoda.gz") for path in folder.glob("seed*.yoda.gz")]
    logs = [(folder / "logs" / f"{name}.log").read_text(encoding="utf-8") for name in names]
    clock = r"(?:(\d+)h )?(?:(\d+)m )?(\d+)s"
    times = [re.search(rf"\(User: {clock}, System: {clock}", log).groups("0") for log in logs]
    return float(np.sum(np.array(times, float) @ [3600, 60, 1, 3600, 60, 1] + 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=whole_number(1), default=10**6)
    parser.add_argument("--separate-events", type=whole_number(1), default=200_000)
    parser.add_argument("--jobs", type=whole_number(1))
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    generate(Setup("thrust"), args.folder / "thrust", args.events, jobs=args.jobs)
    model = nnrw.train(args.folder / "thrust")
    nominal = model.predict()[THRUST]

    print(f"{model.couplings.generator}, {args.events} events")
    print("check         bins  chi2/bin  nominal's  rms off  rms error  equal CPU/s")
    chi2s, equal_costs = [], []
    for name in CHECKS:
        folder = separate_run(name, args.folder, args.separate_events, args.jobs)
        run = nnrw.read_run(folder)
        tally = run.tallies[THRUST]
        q_acc = run.couplings.coupling / model.couplings.coupling
        assert np.abs(model.couplings.q_acc - q_acc).max(axis=1).min() > 0.01, "it was trained on"
        bands = model.predict(q_acc=q_acc)[THRUST]
        used = tally.entries >= MIN_ENTRIES
        truth, error = tally.value[0][used], tally.error[0][used]
        value, band = bands.value[used], bands.total_error[used]
        chi2 = np.mean((value - truth) ** 2 / (error**2 + band**2))
        # What a model that ignored the coupling would score.
        blind = np.mean((nominal.value[used] - truth) ** 2 / (error**2 + nominal.stats[used] ** 2))
        # The CPU time at which the separate run would be as precise, in the median bin.
        equal_costs.append(cpu_seconds(folder) * np.median((error / band) ** 2))
        chi2s.append(chi2)
        off, expected = (
            np.sqrt(np.mean((x / truth) ** 2)) for x in (value - truth, np.hypot(error, band))
        )
        print(
            f"{name:<14}{used.sum():4d}{chi2:10.2f}{blind:11.1f}{off:9.1%}{expected:11.1%}"
            f"{equal_costs[-1]:13.0f}"
        )
    cost = cpu_seconds(args.folder / "thrust")
    print(f"mean chi2/bin {np.mean(chi2s):.2f}, worst {max(chi2s):.2f}")
    print(
        f"the one run took {cost:.0f} CPU s; these {len(CHECKS)} at equal precision would take "
        f"{sum(equal_costs):.0f}, so it pays from {cost / np.mean(equal_costs):.1f} couplings on"
    )
    if np.mean(chi2s) > MEAN_LIMIT or max(chi2s) > WORST_LIMIT:
        raise SystemExit(
            f"closure needs a mean of {MEAN_LIMIT} or less and none above {WORST_LIMIT}"
        )


if __name__ == "__main__":
    main()
