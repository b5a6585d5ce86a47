"""`nnrw train`."""

import argparse
from pathlib import Path

from nnrw.base.output import check_output
from nnrw.cli.options import add_force, add_output
from nnrw.cli.training_options import add_training, training_options
from nnrw.model.storage import KIND
from nnrw.runs.run_folder import run_files
from nnrw.training.trainer import train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="of several, the first is the nominal"
    )
    add_output(parser, "MODEL", "model file to write")
    add_force(parser)
    add_training(parser)


def run(args: argparse.Namespace) -> None:
    check_output(args.output, run_files(args.runs), kind=KIND.output, force=args.force)
    model = train(args.runs, select=args.select, **training_options(args))
    model.save(args.output, force=args.force)
    print(
        f"{args.output}: {len(model.bins)} bins x {model.networks.replicas} replicas, "
        f"trained on {len(model.couplings.variations)} variations"
    )
