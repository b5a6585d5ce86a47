"""`nnrw run`."""

import argparse
import signal
from pathlib import Path
from typing import get_args

from nnrw.base.errors import NnrwError
from nnrw.cli.options import add_output, add_seed, whole_number
from nnrw.sherpa import Setup, generate, prepare
from nnrw.sherpa.cards import BUNDLED
from nnrw.sherpa.process import TIMEOUT
from nnrw.sherpa.setup import Variations


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("card", metavar="CARD", help=f"a Sherpa card, or one of {', '.join(BUNDLED)}")
    add("-n", "--events", type=whole_number(1), help="events that this seed should have in all")
    add("--jobs", type=whole_number(1), metavar="N", help="cores to use (default: all)")
    add_seed(parser)
    add_output(parser, "RUN", "run folder to make, resume or add to")
    add(
        "-a",
        "--analysis",
        action="append",
        default=[],
        metavar="NAME",
        help="a Rivet analysis or its .cc file; repeat for more "
        "(default: the card's, or NNRW_THRUST)",
    )
    add(
        "--variations",
        choices=get_args(Variations),
        help="the card's plus the designed set (default for your own card), the card's, or none",
    )
    add("--alphas", type=float, metavar="A", help="make a plain run at this alphaS(mZ)")
    add("--scale", type=float, metavar="S", help="make a plain run with this factor on mu²")
    add(
        "--me-scale",
        type=float,
        metavar="M",
        help="and with this one on a merged or NLO matrix element's mu² (default: as --scale)",
    )
    add("--sherpa", type=Path, metavar="PATH", help="Sherpa's executable or installation folder")
    add(
        "--timeout",
        type=float,
        default=TIMEOUT,
        metavar="SECONDS",
        help=f"give up on a Sherpa that makes no progress for so long (default: {TIMEOUT:g})",
    )
    step = parser.add_argument_group("for batch systems").add_mutually_exclusive_group()
    step.add_argument("--prepare-only", action="store_true", help="build and integrate, then stop")
    step.add_argument("--single-job", action="store_true", help="put all events in one file")


def run(args: argparse.Namespace) -> None:
    if args.events is None and not args.prepare_only:
        raise NnrwError("give the number of events with -n")
    setup = Setup(
        args.card,
        tuple(args.analysis),
        args.variations,
        args.alphas,
        args.scale,
        args.sherpa,
        args.timeout,
        args.me_scale,
    )
    # A batch system's or `timeout`'s request to stop should clean up as Ctrl-C does.
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if args.prepare_only:
            prepare(setup, args.output)
            print(f"{args.output}: prepared for Sherpa {setup.installation.version}")
        else:
            added = generate(setup, args.output, args.events, args.seed, args.jobs, args.single_job)
            print(f"{args.output}: added {added} events from Sherpa {setup.installation.version}")
    finally:
        signal.signal(signal.SIGTERM, usual)
