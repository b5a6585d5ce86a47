"""A model from one `thrust` run against separate Sherpa runs that it never saw.

    python -m benchmarks.sherpa_closure FOLDER [--events 1e6] [--separate-events 200000]

The runs are kept in FOLDER, and only what is missing is generated. Run it with the Python of the
environment whose Sherpa is to be tested.
"""

import argparse
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import nnrw
from nnrw.cli.options import whole_number
from nnrw.sherpa import Setup, generate
from nnrw.sherpa.cards import read_card
from nnrw.sherpa.installation import find_installation

THRUST = "/NNRW_THRUST/thrust"
MIN_ENTRIES = 25  # in the separate run, for its error to be Gaussian
MEAN_LIMIT, WORST_LIMIT = 1.2, 1.7


class Check(NamedTuple):
    alphas_mz: float = 0.118
    scale: float = 1.0
    loops: int = 2
    cmw: bool = True
    compensated: bool = True


CHECKS = {
    "nominal": Check(),
    "a0.112": Check(0.112),
    "a0.123": Check(0.123),
    "s0.6": Check(scale=0.6),
    "s1.7": Check(scale=1.7),
    "a0.121_s0.8": Check(0.121, 0.8),
    "a0.111_s1.5": Check(0.111, 1.5),
    "a0.127_s1.3": Check(0.127, 1.3),
    "one_loop": Check(loops=1),
    "three_loops": Check(loops=3),
    "cmw_off": Check(cmw=False),
    "s0.25": Check(scale=0.25),
    "s4": Check(scale=4.0),
    "s0.25_bare": Check(scale=0.25, compensated=False),
    "s4_bare": Check(scale=4.0, compensated=False),
}


def separate_run(name, folder, events):
    """Make or resume the plain run of one check, in which the hooks leave the shower alone."""
    check, card = CHECKS[name], read_card("thrust", find_installation().major)
    card.set("INTEGRATION_ERROR", 0.1)  # which a normalised histogram does not feel
    card.set("FINISH_OPTIMIZATION", 0)
    card.set("ORDER_ALPHAS", check.loops - 1)
    card.set("KFACTOR_SCHEME", int(check.cmw), shower=True)
    card.set("SCALE_VARIATION_SCHEME", int(check.compensated), shower=True)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / card.file_name
        path.write_text(card.text(), encoding="utf-8")
        setup = Setup(path, alphas_mz=check.alphas_mz, scale=check.scale)
        generate(setup, folder / name, events, single_job=True)
    return folder / name


def predicted(model, check, run):
    """Ask by the parameters where the running is the model's own, and else by the curve."""
    if (check.loops, check.cmw) != (2, True):
        return model.predict(q_acc=run.couplings.coupling / model.couplings.coupling)
    model = model if check.compensated else model.without_compensation()
    return model.predict(check.alphas_mz, check.scale)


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
        folder = separate_run(name, args.folder, args.separate_events)
        run = nnrw.read_run(folder)
        tally = run.tallies[THRUST]
        bands = predicted(model, CHECKS[name], run)[THRUST]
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
