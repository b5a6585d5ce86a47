"""Regenerate the shower paper's study: figures 2 to 10, pulls, and the accuracy targets.

    python -m benchmarks.paper_study -o DIR [--extent quick|subset|full] [--thrust RUN]

The default model always does the whole study. The extent is how much the paper's recipe does:
  quick   100,000 events and 5,000 Adam steps: shows that everything runs, and measures nothing
  subset  to the letter, on the bins and left-out points in docs/paper-comparison.md
  full    to the letter on everything, which takes CPU hours
Its networks are kept in DIR/networks, and a second call trains only what is missing.
"""

import argparse
import json
from pathlib import Path

from benchmarks.paper_study import thrust_study, toy_study
from benchmarks.paper_study.paper_recipe import EXTENTS
from nnrw.base.errors import NnrwError
from nnrw.cli.options import whole_number
from nnrw.sherpa import Setup, generate

PARTS = "targets", "one-parameter", "grid", "thrust"


def show(title, rows):
    print(f"\n{title}")
    for label, row in rows.items():
        print(f"  {label}")
        for name, value in row.items():
            if isinstance(value, str):
                print(f"    {name:<26}{value}")
            elif name.endswith(" s"):
                print(f"    {name:<26}{value:.1f}")
            else:
                print(f"    {name:<26}{100 * value:.3g}%", flush=True)


def run_part(part, args):
    extent, folder = EXTENTS[args.extent], args.output
    if part == "targets":
        return {f"seed {n}": toy_study.targets(10**6, n) for n in range(1, args.seeds + 1)}
    if part == "one-parameter":
        return toy_study.one_parameter(folder, extent)
    if part == "grid":
        return toy_study.two_parameters(folder, extent)
    if not args.thrust:
        generate(Setup("thrust-paper"), folder / "thrust", extent.events)
    return thrust_study.thrust(folder, args.thrust or folder / "thrust", extent)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("paper_study"), metavar="DIR")
    parser.add_argument("--extent", choices=EXTENTS, default="subset")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument(
        "--thrust", type=Path, metavar="RUN", help="a run of thrust-paper (default: make one)"
    )
    parser.add_argument(
        "--seeds", type=whole_number(1), help="for the targets (default: 5; quick: 1)"
    )
    args = parser.parse_args()
    args.seeds = args.seeds or (1 if args.extent == "quick" else 5)
    args.output.mkdir(exist_ok=True)
    missed = set()
    for part in args.part or PARTS:
        try:
            rows = run_part(part, args)
        except NnrwError as error:
            raise SystemExit(str(error)) from None
        show(f"{part} ({args.extent})", rows)
        text = json.dumps({"extent": args.extent, "rows": rows}, indent=1)
        (args.output / f"{part}.json").write_text(text + "\n", encoding="utf-8")
        if part == "targets":
            limits = toy_study.TARGETS.items()
            missed = {
                name for name, most in limits for row in rows.values() if not row[name] <= most
            }
    if missed:
        raise SystemExit(f"the default model misses its target in: {', '.join(sorted(missed))}")


if __name__ == "__main__":
    main()
