"""`nnrw predict`."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.base.output import check_output
from nnrw.base.progress import progress_bar
from nnrw.cli.options import add_force, add_output
from nnrw.cli.points import Range, add_no_compensation, add_set, squared_values, values
from nnrw.inputs.couplings import ALPHAS, ME_SCALE, SCALE
from nnrw.inputs.couplings_file import read_couplings
from nnrw.inputs.parameters import named_values
from nnrw.inputs.running import lhapdf_alphas, table_alphas
from nnrw.model import envelope
from nnrw.model.bands import Bands
from nnrw.model.bands_file import BANDS_OUTPUT, check_bands_name, stream_bands
from nnrw.model.model import Model, load

Keywords = dict[str, Any]

RANGE_POINTS = 9
NOISY_ENVELOPE = 0.5
"""The error of a variation, over the envelope, beyond which the user is told."""
COMPENSATION = "CompensationTerm"
_COMPENSATION_NOTES = {
    "included": "Sherpa's compensation term is included. It cancels the scale factor's leading "
    "effect, so an envelope tends to be one-sided; --no-compensation leaves it out",
    "left out": "Sherpa's compensation term is left out, as with SCALE_VARIATION_SCHEME 0",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--alphas",
        type=values,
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
    _add_scale(
        parser,
        "",
        "factor on mu^2; also a list or a range",
        "factor on mu, so 0.5,1,2 is --scale 0.25,1,4",
    )
    _add_scale(
        parser,
        "me-",
        "that of a merged or NLO matrix element (default: it moves with --scale)",
        "the same on mu",
    )
    add_no_compensation(parser)
    add_set(parser, "any parameter of the model; also a list or a range", values)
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


def _add_scale(parser: argparse.ArgumentParser, prefix: str, on_mu2: str, on_mu: str) -> None:
    either = parser.add_mutually_exclusive_group()
    name = either.add_argument(f"--{prefix}scale", type=values, metavar="S", help=on_mu2).dest
    either.add_argument(
        f"--{prefix}mu-factor", dest=name, type=squared_values, metavar="F", help=on_mu
    )


def run(args: argparse.Namespace) -> None:
    check_bands_name(args.output)
    inputs = filter(None, [args.model, args.table, args.couplings])
    check_output(args.output, inputs, kind=BANDS_OUTPUT, force=args.force)
    model = load(args.model)
    try:
        model = model.without_compensation() if args.no_compensation else model
        grid = _grid(model, args)
    except NnrwError as error:
        raise NnrwError(f"{args.model}: {error}") from None
    queries = _queries(model, grid, args)
    enveloped = args.envelope or (len(queries) > 1 and not args.couplings)
    if enveloped and len(queries) == 1:
        raise NnrwError(
            "an envelope needs variations: a list, a range, or a couplings file with some"
        )
    permissions = {"extrapolate": args.extrapolate, "cutoff_variation": args.cutoff_variation}
    queries = {name: query | permissions for name, query in queries.items()}
    for name, query in queries.items():  # refuse any of them before the first is written
        try:
            model.inputs.values(model.inputs.query(**query))
        except NnrwError as error:
            raise NnrwError(f"{args.model}: {name}{': ' if name else ''}{error}") from None
    members = [queries.pop(name) for name in list(queries) if name and enveloped]
    reach = envelope.extremes(model.central(**query) for query in members) if enveloped else None
    scales = grid.get(model.couplings.parameters[SCALE.name], [model.couplings.scale])
    term = model.compensation if set(scales) != {1} and not args.couplings else None
    notes = {COMPENSATION: term} if term else {}
    bands = _bands(model, queries)
    stream_bands(bands, model.bins.observables, args.output, reach, args.force, notes)
    if enveloped:
        centre = envelope.label(grid, envelope.middle_point(grid)) or "the file's nominal"
        print(f"{args.output}: the envelope of {len(members)} variations around {centre}")
        _note_noise(model, members[0], members[-1], reach=reach, centre=queries[""])
    given = {parameter.name for parameter in grid}
    if model.couplings.varies_matrix_element and given & {SCALE.name, ME_SCALE.name} == {
        SCALE.name
    }:
        print(f"{args.output}: the matrix element's scale moves too; --me-scale 1 holds it")
    if term:
        print(f"{args.output}: {_COMPENSATION_NOTES[term]}")


def _note_noise(model: Model, *corners: Keywords, reach: Any, centre: Keywords) -> None:
    """Say so if the envelope of a typical bin could be its members' Monte Carlo error alone."""
    value = model.central(**centre)
    filled = np.isfinite(value) & (value != 0)
    errors = np.max([model.predict(**corner).error for corner in corners], axis=0)
    widths = np.abs(reach - value).max(axis=0)
    error, width = (np.median(x[filled] / np.abs(value[filled])) for x in (errors, widths))
    if error > NOISY_ENVELOPE * width:
        logging.getLogger("nnrw").warning(
            f"in the median bin the envelope reaches {width:.1%}, and its outermost variations "
            f"have errors of {error:.1%}, so much of it is noise; that falls with more events"
        )


def _bands(model: Model, queries: dict[str, Keywords]) -> Iterator[tuple[str, Bands]]:
    """Predict each point only when it is about to be written."""
    if len(queries) == 1:  # importing a progress bar would take longer
        yield "", model.predict(**queries[""])
        return
    with progress_bar(len(queries), "writing", "curve") as bar:
        for name, query in queries.items():
            yield name, model.predict(**query)
            bar.update()


def _grid(model: Model, args: argparse.Namespace) -> envelope.Grid:
    known, grid = model.couplings.parameters, {}
    options = [(ALPHAS.name, args.alphas), (SCALE.name, args.scale), *args.set]
    if args.me_scale is not None:
        if not model.couplings.varies_matrix_element:
            raise NnrwError(f"has no {ME_SCALE.label}, because its process has no power of alphaS")
        options.append((ME_SCALE.name, args.me_scale))
    for name, given in named_values(known, options).items():
        numbers = known[name].checked(given)
        if isinstance(given, Range):
            numbers = known[name].spaced(given, RANGE_POINTS)
        grid[known[name]] = numbers.tolist()
    return grid


def _queries(model: Model, grid: envelope.Grid, args: argparse.Namespace) -> dict[str, Keywords]:
    """Return the keywords of each prediction. The central one has the empty name."""
    if args.couplings:
        if grid or args.no_compensation:
            raise NnrwError(
                f"{args.couplings}: sets every parameter; leave out --scale and --set, and "
                "--mu-factor and --no-compensation"
            )
        return model.queries.of_run(read_couplings(args.couplings), str(args.couplings))
    points = {"": envelope.middle_point(grid), **envelope.member_points(grid)}
    if args.lhapdf is None and args.table is None:
        return {name: {"parameters": point} for name, point in points.items()}
    alphas = table_alphas(args.table) if args.table else lhapdf_alphas(args.lhapdf)
    return {
        name: model.queries.with_alphas(alphas, point, args.cutoff_variation)
        for name, point in points.items()
    }
