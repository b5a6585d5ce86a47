"""`rivet-merge -e`, quick enough to be called dozens of times."""

import filecmp
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from nnrw.base.cache import cache_folder

Merge = Callable[[Sequence[Path], Path], None]


class RivetMergeError(Exception):
    """Rivet is not installed, or could not merge the files."""


@contextmanager
def rivet_merge(run: Path) -> Iterator[Merge]:
    """Yield a function that merges files into an output, with the analyses of this run folder."""
    tools = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    script = shutil.which("rivet-merge", path=tools)
    if not script or not importlib.util.find_spec("rivet"):
        raise RivetMergeError
    search = filter(None, [*own_analyses(run), os.environ.get("RIVET_ANALYSIS_PATH")])
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("rivet_server.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        env={**os.environ, "RIVET_ANALYSIS_PATH": os.pathsep.join(search)},
    ) as server:

        def merge(files: Sequence[Path], output: Path) -> None:
            assert server.stdin is not None
            assert server.stdout is not None
            # Rivet reads what follows the last colon as the file's weight.
            inputs = [f"{file}:1" for file in files]
            command = [script, "-e", "--assume-reentrant", "-o", str(output), *inputs]
            with suppress(BrokenPipeError):
                server.stdin.write(json.dumps(command).encode() + b"\n")
            if server.stdout.readline().strip() != b"0":
                raise RivetMergeError

        yield merge


def own_analyses(run: Path) -> list[str]:
    """Return the folders in this user's cache that hold the analyses compiled for a run.

    The run folder's own copies are never loaded: it may be someone else's, and data runs no code.
    """
    return [
        str(cached.parent)
        for library in run.glob("sherpa/Rivet*.so")
        for cached in cache_folder().glob("[!.]*/Rivet*.so")
        if cached.name == library.name and filecmp.cmp(library, cached, shallow=False)
    ]
