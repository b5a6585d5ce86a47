"""`nnrw predict`."""

import argparse
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.output import check_output
from nnrw.base.progress import progress_bar
from nnrw.cli.options import add_force, add_output
from nnrw.inputs.couplings_file import read_couplings
from nnrw.inputs.running import lhapdf_alphas, table_alphas
from nnrw.model.bands import Bands
from nnrw.model.bands_file import BANDS_OUTPUT, check_bands_name, stream_bands
from nnrw.model.model import Model, load

Point = tuple[float | None, float | None]

RANGE_POINTS = 9
MAX_POINTS = 10_000


def _values(text: str, spacing: Callable[..., Any]) -> list[float]:
    """Read a number, a list such as 0.5,1,2, or a range such as 0.116:0.120."""
    if text.startswith("0,"):
        raise argparse.ArgumentTypeError(f"{text}: a comma separates values; use a decimal point")
    try:
        if ":" not in text:
            return [float(part) for part in text.split(",")]
        low, high = map(float, text.split(":"))
        if not 0 < low < high < np.inf:
            raise ValueError
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text} is not a number, a list A,B,... or a rising positive range LOW:HIGH"
        ) from None
    return spacing(low, high, RANGE_POINTS).tolist()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--alphas",
        type=partial(_values, spacing=np.linspace),
        metavar="A",
        help="alphaS(mZ); a list A,B,... or a range LOW:HIGH gives an envelope",
    )
    source.add_argument("--lhapdf", metavar="SET", help="alphaS of an installed LHAPDF set")
    source.add_argument("--table", type=Path, metavar="FILE", help="columns of Q in GeV and alphaS")
    source.add_argument(
        "--couplings",
        type=Path,
        metavar="FILE",
        help="a couplings.yaml: its nominal and variations",
    )
    parser.add_argument(
        "--scale",
        type=partial(_values, spacing=np.geomspace),
        metavar="S",
        help="factor on mu^2; also a list or a range",
    )
    parser.add_argument(
        "--envelope",
        action="store_true",
        help="with --couplings: write the variations' envelope instead of each variation",
    )
    parser.add_argument(
        "--extrapolate", action="store_true", help="answer far outside the training range"
    )
    parser.add_argument(
        "--cutoff-variation",
        action="store_true",
        help="vary only emissions above the run's reweighting cutoff; not a run at that coupling",
    )
    add_output(parser, "OUT", ".yoda, .yoda.gz, .csv or .json")
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    check_bands_name(args.output)
    inputs = filter(None, [args.model, args.table, args.couplings])
    check_output(args.output, inputs, kind=BANDS_OUTPUT, force=args.force)
    model = load(args.model)
    queries = _queries(model, args)
    enveloped = args.envelope or (len(queries) > 1 and not args.couplings)
    if enveloped and len(queries) == 1:
        raise NnrwError(
            "an envelope needs variations: a list, a range, or a couplings file with some"
        )
    permissions = {"extrapolate": args.extrapolate, "cutoff_variation": args.cutoff_variation}
    queries = {name: query | permissions for name, query in queries.items()}
    for name, query in queries.items():  # refuse any of them before the first is written
        try:
            model.queries.curves(**query)
        except NnrwError as error:
            raise NnrwError(f"{args.model}: {name}{': ' if name else ''}{error}") from None
    members = [queries.pop(name) for name in list(queries) if name and enveloped]
    envelope = _extremes(model.central(**query) for query in members) if enveloped else None
    stream_bands(_bands(model, queries), model.bins.observables, args.output, envelope, args.force)
    if enveloped:
        centre = "the file's nominal" if args.couplings else _label(*_middle(args))
        print(f"{args.output}: the envelope of {len(members)} variations around {centre}")


def _bands(model: Model, queries: dict[str, dict[str, Any]]) -> Iterator[tuple[str, Bands]]:
    """Predict each point only when it is about to be written."""
    if len(queries) == 1:  # importing a progress bar would take longer
        yield "", model.predict(**queries[""])
        return
    with progress_bar(len(queries), "writing", "curve") as bar:
        for name, query in queries.items():
            yield name, model.predict(**query)
            bar.update()


def _extremes(predictions: Iterator[Array]) -> Array:
    """Return each bin's least and greatest prediction, (2, bins)."""
    low = high = next(predictions)
    for values in predictions:
        low, high = np.minimum(low, values), np.maximum(high, values)
    return np.array([low, high])


def _queries(model: Model, args: argparse.Namespace) -> dict[str, dict[str, Any]]:
    """Return the arguments of each prediction. The central one has the empty name."""
    if args.couplings:
        if args.scale is not None:
            raise NnrwError(f"{args.couplings}: already sets the scale; leave out --scale")
        curves = model.queries.of_couplings(read_couplings(args.couplings), str(args.couplings))
        return {name: {"q_acc": q_acc} for name, q_acc in curves.items()}
    lists = args.alphas or [None], args.scale or [None]
    if (count := len(lists[0]) * len(lists[1])) > MAX_POINTS:
        raise NnrwError(f"{count} combinations are more than the limit of {MAX_POINTS}")
    points = {"": _middle(args)}
    if count > 1:
        points |= {_label(*point): point for point in product(*lists)}
    if args.lhapdf is None and args.table is None:
        return {name: {"alphas": a, "scale": s} for name, (a, s) in points.items()}
    alphas = table_alphas(args.table) if args.table else lhapdf_alphas(args.lhapdf)
    return {
        name: {"q_acc": model.queries.of_alphas(alphas, scale, args.cutoff_variation)}
        for name, (_, scale) in points.items()
    }


def _middle(args: argparse.Namespace) -> Point:
    """Return the middle of each list. Between two scale factors it is their geometric mean."""
    alphas = scale = None
    if args.alphas:
        alphas = sum(_middle_two(args.alphas)) / 2
    if args.scale:
        low, high = _middle_two(args.scale)
        scale = low if low == high or low <= 0 else math.sqrt(low * high)
    return alphas, scale


def _middle_two(given: list[float]) -> tuple[float, float]:
    ordered = sorted(given)
    return ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]


def _label(alphas: float | None, scale: float | None) -> str:
    given = {"alphaS(mZ)": alphas, "s": scale}
    return ", ".join(f"{name} = {value:.8g}" for name, value in given.items() if value is not None)
