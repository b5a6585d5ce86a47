"""CPU time of `nnrw run`: events per second for each card, and a run with large analyses.

    python -m benchmarks.sherpa_speed [--events 20000] [--only cards|analyses]

Run it with the Python of the environment whose Sherpa is to be timed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nnrw.sherpa.installation import find_installation

CARDS = [["thrust", "--variations=none"], ["thrust"], ["thrust-paper"], ["thrust-hadrons"]]
SHERPA_3_CARDS = [["thrust-merged"], ["thrust-nlo"], ["thrust-meps-hadrons"]]
ANALYSES = {
    "five LEP": (
        "ALEPH_1996_I428072 ALEPH_2004_I636645 DELPHI_1996_I424112 L3_2004_I652683 "
        "OPAL_2004_I669402"
    ),
    "three others": "DELPHI_2000_I522656 JADE_OPAL_2000_I513337 SLD_2004_I630327",
}
ANALYSED_EVENTS = 16_000


def cpu_seconds(*arguments, **options):
    """Time one command of nnrw, with all that it starts."""
    command = [sys.executable, "-m", "nnrw", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime


def cards(scratch, events):
    print(f"{'card':<28}events/CPU s  start-up/s")
    for number, card in enumerate(CARDS + SHERPA_3_CARDS * (find_installation().major == 3)):
        command = "run", *card, "--single-job", "-o", scratch / str(number)
        cpu_seconds(*command, "-n", 1)
        start_up = cpu_seconds(*command, "-n", 1, "--seed", 2)
        rate = events / (cpu_seconds(*command, "-n", events, "--seed", 3) - start_up)
        print(f"{' '.join(card):<28}{rate:12.0f}{start_up:12.1f}", flush=True)


def analyses(scratch):
    print("analyses       run/s  plain/s  jobs    MB  train/s")
    for title, names in ANALYSES.items():
        command = ["run", "thrust-hadrons", "-n", ANALYSED_EVENTS]
        command += [f"--analysis={name}" for name in names.split()]
        run = scratch / title
        # Side by side, so that both meet the same machine. One job is the cheapest plain run.
        with ThreadPoolExecutor() as pool:
            options = ["-o", run], ["--variations=none", "--single-job", "-o", f"{run} plain"]
            varied, plain = pool.map(
                lambda more, first=command: cpu_seconds(*first, *more), options
            )
        size = sum(path.stat().st_size for path in run.rglob("*")) / 1e6
        training = cpu_seconds("train", run, "-o", f"{run}.nnrw")
        jobs = len(list(run.glob("*.yoda.gz")))
        print(
            f"{title:<13}{varied:7.0f}{plain:9.0f}{jobs:6d}{size:6.1f}{training:9.1f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000)
    parser.add_argument("--only", choices=["cards", "analyses"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        cpu_seconds("run", "thrust", "--prepare-only", "-o", Path(name, "compiled"))
        if args.only != "analyses":
            cards(Path(name), args.events)
        if args.only != "cards":
            analyses(Path(name))


if __name__ == "__main__":
    main()
