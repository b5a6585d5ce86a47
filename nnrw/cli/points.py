"""Options that give parameters their values."""

import argparse
import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Range(NamedTuple):
    low: float
    high: float


def values(text: str) -> list[float] | Range:
    """Read a number, a list such as 0.5,1,2, or a range such as 0.116:0.120."""
    if text.startswith("0,"):
        raise argparse.ArgumentTypeError(f"{text}: a comma separates values; use a decimal point")
    try:
        if ":" not in text:
            return [float(part) for part in text.split(",")]
        low, high = map(float, text.split(":"))
        if not -math.inf < low < high < math.inf:
            raise ValueError
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text} is not a number, a list A,B,... or a rising range LOW:HIGH"
        ) from None
    return Range(low, high)


def squared_values(text: str) -> list[float] | Range:
    """Read positive `values`, and square them."""
    given = values(text)
    if not all(value > 0 for value in given):
        raise argparse.ArgumentTypeError(f"{text}: a factor must be positive")
    squares = [value * value for value in given]
    return Range(*squares) if isinstance(given, Range) else squares


def add_no_compensation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-compensation",
        action="store_true",
        help="vary the scale without Sherpa's compensation term",
    )


def add_set(parser: argparse.ArgumentParser, what: str, read: Callable[[str], Any] = float) -> None:
    """Add `--set NAME=VALUE...`."""
    parser.add_argument(
        "--set",
        action="extend",
        nargs="+",
        default=[],
        type=partial(_assignment, read),
        metavar="NAME=VALUE",
        help=what,
    )


def _assignment(read: Callable[[str], T], text: str) -> tuple[str, T]:
    name, _, value = text.rpartition("=")
    try:
        if name.strip():
            return name.strip(), read(value.strip())
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not NAME=VALUE, with a number as the value")
