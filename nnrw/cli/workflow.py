"""`nnrw workflow`."""

import argparse
import shutil
from pathlib import Path

from nnrw.base.bundled import bundled
from nnrw.base.output import Kind, filling
from nnrw.cli.options import add_force, add_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "DIR", "folder for the Snakefile, its settings and, later, its results")
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    source = bundled("workflow")
    names = sorted(str(file.relative_to(source)) for file in source.rglob("*") if file.is_file())

    def is_unedited(file: Path) -> bool:
        return file.read_bytes() == (source / file.relative_to(args.output)).read_bytes()

    kind = Kind("the unedited workflow", is_unedited, lambda _: names)
    with filling(args.output, kind, args.force) as draft:
        shutil.copytree(source, draft, dirs_exist_ok=True)
    print(
        f"{args.output}: edit config.yaml there, then run `snakemake --cores all`, "
        "or `snakemake --profile profiles/slurm` (or profiles/htcondor)"
    )
