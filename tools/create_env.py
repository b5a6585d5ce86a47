"""Create a conda environment from an environment file, with no conda client.

Usage: python tools/create_env.py ENVIRONMENT.yml PREFIX
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler
import yaml


async def create(specification: Path, prefix: Path) -> None:
    """Solve the file's conda packages for this machine and install them in `prefix`."""
    environment = yaml.safe_load(specification.read_text(encoding="utf-8"))
    records = await rattler.solve(
        environment["channels"],
        environment["dependencies"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix.resolve(), show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2])))
    # rattler's worker threads can crash the interpreter while it shuts down.
    os._exit(0)
