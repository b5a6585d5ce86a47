"""Options that several verbs share."""

import argparse
from collections.abc import Callable
from pathlib import Path


def whole_number(minimum: int) -> Callable[[str], int]:
    """Return an argument type for integers from `minimum` up, which also reads `1e6`."""

    def count(text: str) -> int:
        value = int(text) if text.isdigit() else float(text)
        if not (value >= minimum and value % 1 == 0):
            raise argparse.ArgumentTypeError(f"{text} is not a whole number of {minimum} or more")
        return int(value)

    return count


def add_output(parser: argparse.ArgumentParser, metavar: str, what: str) -> None:
    """Add the required `-o`."""
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=metavar, help=what)


def add_seed(parser: argparse.ArgumentParser) -> None:
    """Add `--seed`."""
    parser.add_argument(
        "--seed", type=whole_number(0), default=1, metavar="N", help="random seed (default: 1)"
    )


def add_generation(parser: argparse.ArgumentParser) -> None:
    """Add the options of a verb that generates events into a run folder."""
    parser.add_argument(
        "-n", "--events", type=whole_number(1), required=True, help="number of events"
    )
    parser.add_argument(
        "--jobs", type=whole_number(1), metavar="N", help="cores to use (default: all)"
    )
    add_seed(parser)
    add_output(parser, "RUN", "run folder to write")
