"""`nnrw kfactor train|predict|example`."""

import argparse
import logging
import shutil
from pathlib import Path

from nnrw import kfactor
from nnrw.base.errors import NnrwError
from nnrw.base.output import Kind, check_output, replacing
from nnrw.cli.options import add_device, add_force, add_output, add_seed, whole_number
from nnrw.kfactor.fitting import REPLICAS
from nnrw.kfactor.model import KIND
from nnrw.kfactor.writing import (
    EXAMPLE_OUTPUT,
    PREDICTION_FIGURE,
    TRAINING_FIGURES,
    check_predictions_output,
)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def architecture(text: str) -> tuple[int, ...]:
    return tuple(int(size) for size in text.replace(",", "-").split("-"))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, action, add, summary in (
        ("train", _train, _add_train, "fit network replicas to a table of k-factors"),
        ("predict", _predict, _add_predict, "write k-factors with errors at any points"),
        ("example", _example, _add_example, "write a small synthetic table to try"),
    ):
        subparser = actions.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(action=action)
        add(subparser)
        add_force(subparser)


def run(args: argparse.Namespace) -> None:
    args.action(args)


def _add_train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="CSV table, or NNPDF C-factor file")
    add("--inputs", type=names, required=True, metavar="A,B", help="input columns, such as pt,y")
    add("--value", default="k", metavar="NAME", help="column of k-factors (default: k)")
    add("--error", default="dk", metavar="NAME", help="column of absolute errors (default: dk)")
    add("--bins", type=Path, metavar="FILE", help="table with the inputs of each row of TABLE")
    add("--covariance", type=Path, metavar="FILE", help="covariance matrix of the rows")
    add("--recipe", choices=("default", "paper"), default="default", help="how to train")
    add("--replicas", type=whole_number(2), default=REPLICAS, metavar="N", help="default: 500")
    add("--epochs", type=whole_number(1), metavar="N", help="at most (default: 500; paper: 100000)")
    add("--log", type=names, metavar="A,B", help="logarithmic inputs; '' for none (default: auto)")
    shape = parser.add_mutually_exclusive_group().add_argument
    shape("--architecture", type=architecture, metavar="2-5-3-1", help="units in each layer")
    shape(
        "--search",
        type=architecture,
        nargs="*",
        metavar="2-5-3-1",
        help="choose among these architectures, or a standard grid, by cross-validation",
    )
    add("--plots", type=Path, metavar="DIR", help="draw the fit and its replicas here")
    add_seed(parser)
    add_device(parser)
    add_output(parser, "MODEL", "model file to write")


def _train(args: argparse.Namespace) -> None:
    inputs = list(filter(None, [args.table, args.bins, args.covariance]))
    check_output(args.output, inputs, kind=KIND.output, force=args.force)
    _check_plots(args, inputs, TRAINING_FIGURES)
    table = kfactor.read_kfactors(
        args.table, args.inputs, args.value, args.error, bins=args.bins, covariance=args.covariance
    )
    options = {name: getattr(args, name) for name in ("recipe", "log", "epochs", "seed", "device")}
    sizes = args.architecture
    try:
        if args.search is not None:
            result = kfactor.search(table, args.search, **options)
            print(result)
            sizes = result.best
        model = kfactor.train(
            table, replicas=args.replicas, architecture=sizes, source=args.table.name, **options
        )
    except NnrwError as error:
        raise NnrwError(f"{args.table}: {error}") from None
    model.save(args.output, force=args.force)
    print(model.describe())
    for name, fit in kfactor.fit_baselines(table, args.log).items():
        print(
            f"baseline chi2/N = {table.chi2(fit.predict(table.points)[0]) / len(table):.2f}: {name}"
        )
    if args.plots:
        from nnrw.plots.kfactor import save_training_figures

        save_training_figures(model, args.plots, force=args.force)


def _add_predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="model file")
    add("points", type=Path, metavar="POINTS", help="CSV table of centres or bin edges")
    add("--plots", type=Path, metavar="DIR", help="draw the prediction and the baselines here")
    add_output(parser, "OUT", "a .csv table, or a .dat C-factor file")


def _predict(args: argparse.Namespace) -> None:
    check_predictions_output(args.output, [args.model, args.points], args.force)
    _check_plots(args, [args.model, args.points], PREDICTION_FIGURE)
    model, table = kfactor.load(args.model), kfactor.read_table(args.points)
    kfactor.write_predictions(model, table, args.output, force=args.force)
    points = kfactor.points_in(table, model.inputs)
    if outside := model.outside(points).sum():
        logging.getLogger("nnrw").warning(
            f"{outside} of {len(points)} points are beyond the table's range, and are extrapolated"
        )
    if args.plots:
        from nnrw.plots.kfactor import save_prediction_figure

        save_prediction_figure(model, points, args.plots, force=args.force)


def _add_example(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "TABLE", "CSV file to write")


def _example(args: argparse.Namespace) -> None:
    with replacing(args.output, EXAMPLE_OUTPUT, args.force) as draft:
        shutil.copyfile(kfactor.EXAMPLE, draft)


def _check_plots(args: argparse.Namespace, inputs: list[Path], kind: Kind) -> None:
    if args.plots:
        check_output(args.plots, inputs, kind=kind, force=args.force)
        if args.plots.resolve() == args.output.resolve():
            raise NnrwError(f"{args.plots}: is named both as the output and as the plot folder")
