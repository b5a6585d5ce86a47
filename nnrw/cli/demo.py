"""`nnrw demo`."""

import argparse
from pathlib import Path

from nnrw.cli.options import add_force
from nnrw.reports.demonstration import demo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("demo"), metavar="DIR", help="(default: demo)"
    )
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    print(demo(args.output, force=args.force))
