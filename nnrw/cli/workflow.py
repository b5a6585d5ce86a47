"""`nnrw workflow`."""

import argparse
import shutil

from nnrw.bundled import bundled
from nnrw.cli.options import add_output
from nnrw.errors import NnrwError
from nnrw.files.output import filling


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "DIR", "folder for the Snakefile, its settings and, later, its results")


def run(args: argparse.Namespace) -> None:
    source = bundled("workflow")
    for entry in sorted(source.iterdir()):
        if (args.output / entry.name).exists():
            raise NnrwError(f"{args.output}: already holds {entry.name}; choose another folder")
    with filling(args.output) as draft:
        shutil.copytree(source, draft, dirs_exist_ok=True)
    print(
        f"{args.output}: edit config.yaml there, then run `snakemake --cores all`, "
        "or `snakemake --profile profiles/slurm` (or profiles/htcondor)"
    )
