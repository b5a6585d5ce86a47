"""Options that several verbs share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any


class Parser(argparse.ArgumentParser):
    """Refuses an empty text or path, as an unset shell variable leaves, for every option."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("type", None, _text)
        self.register("type", Path, path)

    def add_subparsers(self, **options: Any) -> Any:
        verbs = super().add_subparsers(**options)
        verbs.type = str  # a verb judges its own arguments
        return verbs


def _text(argument: str) -> str:
    if not argument.strip():
        raise argparse.ArgumentTypeError("is empty")
    return argument


def path(argument: str) -> Path:
    """Read a path. `Path` itself would take an empty one for the current folder."""
    return Path(_text(argument))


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


def add_force(parser: argparse.ArgumentParser) -> None:
    """Add `--force`."""
    parser.add_argument(
        "--force",
        action="store_true",
        help="replace files that are not nnrw's own output of this kind; never an input",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    """Add `--seed`."""
    parser.add_argument(
        "--seed", type=whole_number(0), default=1, metavar="N", help="random seed (default: 1)"
    )


def add_device(parser: argparse.ArgumentParser) -> None:
    """Add `--device`."""
    parser.add_argument("--device", default="cpu", help="torch device, such as cuda (default: cpu)")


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


def add_select(parser: argparse.ArgumentParser) -> None:
    """Add `--select`."""
    parser.add_argument(
        "--select",
        action="append",
        default=[],
        metavar="REGEX",
        help="only histograms whose path contains this; may be repeated",
    )
