"""`nnrw init`."""

import argparse
from pathlib import Path

from nnrw.cli.options import add_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the verb's arguments."""
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="YODA files or folders of them: multi-weight jobs, one file per variation, "
        "or a scan with params.dat",
    )
    parser.add_argument(
        "--settings",
        type=Path,
        metavar="YAML",
        help="how the shower was set up; run without it to get the lines to fill in",
    )
    add_output(parser, "RUN", "run folder to write")


def run(args: argparse.Namespace) -> None:
    """Make the run folder and show what was understood."""
    from nnrw.existing import init_run

    print(init_run(args.files, args.output, args.settings))
    print(f"Wrote {args.output}")
