"""Keeping commands that write one folder from passing each other's checks."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nnrw.base.output import filling


@contextmanager
def filling_alone(folder: Path, check: Callable[[], object]) -> Iterator[Path]:
    """As `filling`, if `check` passes on the folder as it is when the files move in."""
    with ExitStack() as lock, filling(folder) as draft:
        yield draft
        # The parent is locked, as the folder may not exist yet. Some file systems have no locks.
        with suppress(OSError):
            descriptor = os.open(folder.resolve().parent, os.O_RDONLY)
            lock.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        check()
