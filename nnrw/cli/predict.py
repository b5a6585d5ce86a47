"""`nnrw predict`."""

import argparse
from pathlib import Path

from nnrw.arrays import Array
from nnrw.cli.options import add_output
from nnrw.errors import NnrwError
from nnrw.files.bands_file import check_bands_name, write_bands
from nnrw.files.couplings_file import read_couplings
from nnrw.files.output import check_output
from nnrw.model import Model, load
from nnrw.running import lhapdf_alphas, table_alphas


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--alphas", type=float, metavar="A", help="alphaS(mZ)")
    source.add_argument("--lhapdf", metavar="SET", help="alphaS of an installed LHAPDF set")
    source.add_argument("--table", type=Path, metavar="FILE", help="columns of Q in GeV and alphaS")
    source.add_argument(
        "--couplings",
        type=Path,
        metavar="FILE",
        help="a couplings.yaml: its nominal and variations",
    )
    parser.add_argument("--scale", type=float, metavar="S", help="factor on mu^2")
    parser.add_argument(
        "--extrapolate", action="store_true", help="answer far outside the training range"
    )
    parser.add_argument(
        "--cutoff-variation",
        action="store_true",
        help="vary only emissions above the run's reweighting cutoff; not a run at that coupling",
    )
    add_output(parser, "OUT", ".yoda, .yoda.gz, .csv or .json")


def run(args: argparse.Namespace) -> None:
    check_bands_name(args.output)
    check_output(args.output, filter(None, [args.model, args.table, args.couplings]))
    model = load(args.model)
    curves = _curves(model, args)
    permissions = {"extrapolate": args.extrapolate, "cutoff_variation": args.cutoff_variation}
    bands = {}
    for weight, q_acc in curves.items() or [("", None)]:
        point = (args.alphas, args.scale) if q_acc is None else (None, None)
        try:
            bands[weight] = model.predict(*point, q_acc=q_acc, **permissions)
        except NnrwError as error:
            raise NnrwError(f"{args.model}: {weight}{': ' if weight else ''}{error}") from None
    write_bands(bands, args.output)


def _curves(model: Model, args: argparse.Namespace) -> dict[str, Array]:
    if args.couplings:
        if args.scale is not None:
            raise NnrwError(f"{args.couplings}: already sets the scale; leave out --scale")
        return model.queries.of_couplings(read_couplings(args.couplings), str(args.couplings))
    if args.lhapdf or args.table:
        alphas = lhapdf_alphas(args.lhapdf) if args.lhapdf else table_alphas(args.table)
        return {"": model.queries.of_alphas(alphas, args.scale, args.cutoff_variation)}
    return {}
