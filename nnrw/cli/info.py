"""`nnrw info`."""

import argparse
from pathlib import Path

from nnrw.reports.summaries import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a run folder or a model file")


def run(args: argparse.Namespace) -> None:
    print(describe(args.path))
