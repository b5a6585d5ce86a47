"""Squared error times CPU time of the whole `nnrw run thrust`, by the factor on the overestimate.

    python -m benchmarks.sherpa_precision FOLDER [--events 160000] [--overestimates 1 2 3 4 6]

Every row is a new run folder in FOLDER, integration included. The last is what nnrw did without
weights of its own, if `--before` names the source tree of such a version. The relative band of
each bin's ratio is squared and multiplied by its entries, and the median over bins is taken.
"""

import argparse
import os
from pathlib import Path

import numpy as np

import nnrw
from benchmarks.sherpa_speed import cpu_seconds
from nnrw.cli.options import whole_number
from nnrw.sherpa.cards import read_card
from nnrw.sherpa.installation import find_installation

POINTS = {"alphaS = 0.108": (0.108, 1.0), "s = 0.5": (0.118, 0.5)}


def run_seconds(card, folder, events, source=None):
    """Time the command on one core, with nnrw from another source tree if that is given."""
    environment = dict(os.environ)
    if source:
        environment["PYTHONPATH"] = f"{source.absolute()}{os.pathsep}{source.absolute() / 'toy'}"
    command = "run", card, "-n", events, "--jobs", 1, "-o", folder.name
    return cpu_seconds(*command, cwd=folder.parent, env=environment)


def report(title, folder, seconds):
    model = nnrw.train(folder)
    filled = model.bins.entries > 0
    cells = []
    for point in POINTS.values():
        bands = model.predict(*point)
        variance = np.median(((bands.ratio_error / bands.ratio) ** 2 * model.bins.entries)[filled])
        cells.append(f"{variance:18.2f}{variance * seconds:14.0f}")
    print(f"{title:<14}{seconds:7.1f}{''.join(cells)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=whole_number(1), default=160_000)
    parser.add_argument("--overestimates", type=float, nargs="+", default=[1, 2, 3, 4, 6])
    parser.add_argument("--before", type=Path)
    args = parser.parse_args()
    args.folder.mkdir()
    print(" " * 21 + "".join(f"{name:>32}" for name in POINTS))
    print("overestimate    CPU/s" + "  error² x entries    that x CPU" * len(POINTS))
    for factor in args.overestimates:
        card = read_card("thrust", find_installation().major)
        card.set("NNRW_OVERESTIMATE", factor)
        path, run = args.folder / f"{factor:g}{card.file_name}", args.folder / f"{factor:g}"
        path.write_text(card.text(), encoding="utf-8")
        report(f"x {factor:g}", run, run_seconds(path.name, run, args.events))
    if args.before:
        run = args.folder / "before"
        report("before", run, run_seconds("thrust", run, args.events, args.before))


if __name__ == "__main__":
    main()
