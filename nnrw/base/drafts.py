"""Hidden folders in which output is drafted, and clearing those that a killed command left."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".nnrw-draft-"
LOCK_NAME = "lock"
GRACE_SECONDS = 24 * 3600
"""Some cluster file systems keep locks to one host, so another host's draft must also be old."""


@contextmanager
def drafting(name: str, folder: Path) -> Iterator[Path]:
    """Yield a free path of this name, hidden in `folder`. What is not moved away is removed."""
    clear_abandoned(folder)
    hidden = folder / f"{PREFIX}{os.urandom(6).hex()}"
    hidden.mkdir()
    try:
        with (hidden / LOCK_NAME).open("wb", buffering=0) as lock:
            with suppress(OSError):  # without locks the draft names no host, and only age counts
                fcntl.flock(lock, fcntl.LOCK_EX)
                lock.write(_host())
            (hidden / "new").mkdir()
            yield hidden / "new" / name
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


def is_draft(path: Path) -> bool:
    """Whether the path lies in a draft."""
    return any(part.startswith(PREFIX) for part in path.parts)


def clear_abandoned(folder: Path) -> None:
    """Remove the drafts in `folder` whose commands have ended."""
    for hidden in folder.glob(f"{PREFIX}*"):
        with suppress(OSError):  # it is another user's, or has just gone
            if _is_abandoned(hidden):
                shutil.rmtree(hidden)


def _is_abandoned(hidden: Path) -> bool:
    try:
        with (hidden / LOCK_NAME).open("r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if lock.read() == _host():
                return True
    except BlockingIOError:
        return False
    except OSError:  # it has no lock yet, or the file system has none
        pass
    return time.time() - hidden.stat().st_mtime > GRACE_SECONDS


def _host() -> bytes:
    return os.fsencode(os.uname().nodename)
