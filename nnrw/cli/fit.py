"""`nnrw fit`."""

import argparse
from pathlib import Path
from typing import get_args

from nnrw.base.errors import NnrwError
from nnrw.base.output import check_output
from nnrw.cli.options import add_force, add_output, add_select
from nnrw.cli.points import add_no_compensation, add_set
from nnrw.inputs.parameters import named_values
from nnrw.inputs.run_setup import Level
from nnrw.model.model import load
from nnrw.reports.fit_folder import FIT_OUTPUT


def bin_range(text: str) -> tuple[str, float, float]:
    """Read LOW:HIGH or REGEX:LOW:HIGH. An end that is left out is open."""
    try:
        *pattern, low, high = text.rsplit(":", 2)
        return "".join(pattern), float(low or "-inf"), float(high or "inf")
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not LOW:HIGH or REGEX:LOW:HIGH") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, nargs="?", metavar="MODEL")
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FILE",
        help="a YODA file or a run folder (default: Rivet's reference data)",
    )
    parser.add_argument(
        "--free",
        action="append",
        nargs="+",
        default=[],
        metavar="NAME",
        help="parameters to fit; alphas always is, unless --set holds it",
    )
    add_set(parser, "hold parameters there (default: at the nominal)")
    add_select(parser)
    parser.add_argument(
        "--range",
        action="append",
        default=[],
        type=bin_range,
        metavar="[REGEX:]LOW:HIGH",
        help="only bins wholly inside this range; may be repeated",
    )
    parser.add_argument(
        "--correlated",
        action="append",
        default=[],
        metavar="SOURCE",
        help="an error source that moves all bins of an analysis together, such as 'sys*' or "
        "'ALEPH*:sys'; may be repeated",
    )
    for option, metavar, text in (
        ("--joined", "SOURCE", "an error source that moves all analyses together"),
        ("--shape", "REGEX", "compare these histograms in shape alone"),
        ("--absolute", "REGEX", "the data of these histograms is normalised as the model is"),
    ):
        parser.add_argument(
            option, action="append", default=[], metavar=metavar, help=f"{text}; may be repeated"
        )
    parser.add_argument(
        "--data-level", choices=get_args(Level), help="the level that you corrected the data to"
    )
    parser.add_argument(
        "--scale", type=float, metavar="S", help="fixed factor on mu^2 (default: the nominal's)"
    )
    parser.add_argument(
        "--scale-variation",
        type=float,
        default=2.0,
        metavar="F",
        help="fit again with mu^2 divided and multiplied by this (default: 2)",
    )
    add_no_compensation(parser)
    add_output(parser, "DIR", "folder for fit.json and the plots")
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    if args.model is None:  # in `--free scale MODEL`, the option has taken it
        if not any(names[1:] for names in args.free):
            raise NnrwError("give a MODEL to fit")
        args.model = Path(max(args.free, key=len).pop())
    inputs = filter(None, [args.model, args.data])
    check_output(args.output, inputs, kind=FIT_OUTPUT, force=args.force)
    model = load(args.model)

    from nnrw.fitting import fit  # iminuit and scipy are slow to import

    result = fit(
        model.without_compensation() if args.no_compensation else model,
        args.data,
        free=[name for names in args.free for name in names],
        fixed=named_values(model.couplings.parameters, args.set),
        select=args.select,
        ranges=args.range,
        correlated=args.correlated,
        joined=args.joined,
        shape=args.shape,
        absolute=args.absolute,
        data_level=args.data_level,
        scale=args.scale,
        scale_variation=args.scale_variation,
    )
    result.save(args.output, force=args.force)
    print(result)
