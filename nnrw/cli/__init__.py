"""The command line. Each verb is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import importlib
import io
import logging
import os
import re
import sys
from collections.abc import Sequence

from nnrw import __version__
from nnrw.base.errors import NnrwError
from nnrw.cli.options import Parser

VERBS = {
    "demo": "toy shower, training, bands and a plot, in seconds",
    "toy": "make a run folder with the toy shower",
    "run": "make a run folder with Sherpa and Rivet",
    "init": "make a run folder from YODA files that you already have",
    "train": "train a model on a run folder",
    "predict": "write bands for a coupling and other parameters",
    "validate": "measure a model's held-out accuracy and the calibration of its band",
    "fit": "fit alphaS(mZ) and other parameters to data",
    "kfactor": "model a table of k-factors",
    "workflow": "write a Snakemake workflow for a batch cluster",
    "info": "show what a run folder or model holds",
}

# How torch, C++ libraries and the dynamic loader word what Python calls a MemoryError.
_OUT_OF_MEMORY = re.compile("can't allocate memory|out of memory|bad_alloc|failed to map segment")


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = Parser(
        prog="nnrw", description="Parton-shower uncertainty bands for any strong coupling."
    )
    parser.add_argument("--version", action="version", version=f"nnrw {__version__}")
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")
    for verb, summary in VERBS.items():
        subparser = verbs.add_parser(verb, help=summary, description=summary)
        if verb == chosen:  # importing the others would slow every start
            module = importlib.import_module(f"nnrw.cli.{verb}")
            module.add_arguments(subparser)
            subparser.set_defaults(command=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    args = _parser(argv[0] if argv else None).parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # titles and weight names may hold any letter
        sys.stdout.reconfigure(errors="backslashreplace")
    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("note: %(message)s"))
    logging.getLogger("nnrw").addHandler(notes)
    try:
        args.command(args)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (NnrwError, OSError) as error:
        print(f"nnrw: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("nnrw: interrupted", file=sys.stderr)
        return 130
    except (MemoryError, RuntimeError, ImportError) as error:
        if not (isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error))):
            raise
        error.__traceback__ = None  # its frames hold the memory that printing needs
        print("nnrw: error: out of memory; allow more, or use a smaller input", file=sys.stderr)
        return 1
    finally:
        logging.getLogger("nnrw").removeHandler(notes)
    return 0
