"""The options of the verbs that train shower models."""

import argparse
from dataclasses import asdict
from typing import Any

from nnrw.cli.options import add_device, add_seed, add_select, whole_number
from nnrw.networks.networks import RECIPES
from nnrw.training.options import DEFAULTS


def add_training(parser: argparse.ArgumentParser) -> None:
    add_select(parser)
    parser.add_argument("--recipe", choices=RECIPES)
    parser.add_argument(
        "--replicas", type=whole_number(2), metavar="N", help="per bin (default: %(default)s)"
    )
    add_seed(parser)
    add_device(parser)
    parser.add_argument(
        "--inputs", type=whole_number(4), metavar="N", help="paper's recipe: inputs (default: 60)"
    )
    parser.add_argument(
        "--max-steps",
        type=whole_number(1),
        metavar="N",
        help="paper's recipe: cap on Adam steps (default: 1e6)",
    )
    parser.set_defaults(**asdict(DEFAULTS))


def training_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return what `add_training` read, apart from the selection, as keyword arguments."""
    return {name: getattr(args, name) for name in asdict(DEFAULTS)}
