"""Time every command and API call, small and large, beside its baseline, and print one table.

python -m benchmarks.speed [--thrust RUN] [--only GROUP]...
"""

import argparse
import logging
import tempfile
from pathlib import Path

from benchmarks.speed import commands, library
from benchmarks.speed.measure import HEADER, nnrw_process

GROUPS = {
    "predict": library.prediction,
    "train": library.training,
    "toy": library.toy,
    "analyse": library.analysis,
    "kfactor": library.kfactors,
    "start": commands.short_commands,
    "commands": commands.long_commands,
    "bins": commands.many_bins,
    "files": commands.many_files,
    "init": commands.existing_files,
    "sherpa": commands.generation,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thrust", type=Path, metavar="RUN", help="default: make one with Sherpa")
    parser.add_argument("--only", action="append", choices=GROUPS, metavar="GROUP")
    args = parser.parse_args()
    logging.getLogger("nnrw").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        thrust = args.thrust or scratch / "thrust"
        if not args.thrust:
            nnrw_process("run", "thrust-paper", "-n", 50_000, "-o", thrust)
        print(HEADER, flush=True)
        for group in args.only or GROUPS:
            for row in GROUPS[group](thrust, scratch):
                print(row, flush=True)


if __name__ == "__main__":
    main()
