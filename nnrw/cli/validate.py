"""`nnrw validate`."""

import argparse
from pathlib import Path

from nnrw.base.output import check_output
from nnrw.cli.options import add_force, add_output, whole_number
from nnrw.cli.training_options import add_training, training_options
from nnrw.reports.validation_folder import REPORT_OUTPUT
from nnrw.validation.modes import MODES, OMIT, PLOTTED, TOLERANCE
from nnrw.validation.validator import validate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="+",
        type=Path,
        metavar="RUN",
        help="the first is the nominal; if it has on-the-fly variations, a run that has none and "
        "moves no plain parameter is a closure test; all others are trained on",
    )
    add_output(parser, "DIR", "folder for index.html, summary.json and plots/")
    add_force(parser)
    parser.add_argument(
        "--mode",
        action="append",
        default=[],
        choices=MODES,
        help="may be repeated (default: all that the input allows)",
    )
    parser.add_argument(
        "--control",
        action="append",
        default=[],
        metavar="NAME",
        help="a variation to keep out of training and predict; may be repeated",
    )
    parser.add_argument(
        "--closure",
        action="append",
        default=[],
        type=Path,
        metavar="RUN",
        help="a closure test: a separate run to predict and never train on; may be repeated",
    )
    parser.add_argument(
        "--omit",
        type=whole_number(1),
        default=OMIT,
        metavar="N",
        help="variations of each kind that a random omission hides (default: %(default)s)",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=TOLERANCE,
        metavar="SHARE",
        help="a relative error that is always acceptable (default: %(default)s)",
    )
    parser.add_argument(
        "--plots",
        type=whole_number(0),
        default=PLOTTED,
        metavar="N",
        help="histograms that get figures of their own, worst first (default: %(default)s)",
    )
    add_training(parser)


def run(args: argparse.Namespace) -> None:
    check_output(args.output, kind=REPORT_OUTPUT, force=args.force)
    validation = validate(
        args.runs,
        modes=args.mode,
        controls=args.control,
        closure=args.closure,
        omit=args.omit,
        tolerance=args.tolerance,
        select=args.select,
        **training_options(args),
    )
    validation.save(args.output, args.plots, force=args.force)
    print(f"{validation}\nReport: {args.output / 'index.html'}")
