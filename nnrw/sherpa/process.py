"""Running Sherpa so that a crash or a hang ends in a message and leaves no process behind."""

import contextlib
import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from nnrw.base.errors import NnrwError
from nnrw.sherpa.installation import Installation

TIMEOUT = 600.0
"""In seconds, as the next two. Generous, because an integration prints only after each step."""
_POLL = 0.05
_GRACE_AFTER_CRASH = 5.0
"""Sherpa's signal handler prints a stack trace, and may then hang."""
_TAIL_LINES = 15
_CRASH = re.compile(r"Signal \(\d+\) caught| throws | thrown:")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_REFUSAL = re.compile(r"^nnrw: (.*)", re.MULTILINE)
_NOISE = re.compile(r"^[\W_]*$|^\s*0x|unsupported development|Please cite|bibtex|slaclib")

Task = Generator[int, None, None]
"""Work in another process. Each step yields the events made since the last; closing it kills it."""


def sherpa_task(
    installation: Installation,
    folder: Path,
    settings: Mapping[str, object],
    variables: Mapping[str, str],
    log: Path,
    timeout: float,
    product: str,
) -> Task:
    """Have Sherpa make the file `product` in `folder`, with `settings` on its command line."""
    progress = folder / "progress"
    log.parent.mkdir(exist_ok=True)
    with log.open("wb") as output, progress.open("w+", encoding="ascii") as counts:
        process = subprocess.Popen(
            [installation.executable, *(f"{key}={value}" for key, value in settings.items())],
            cwd=folder,
            env={**installation.environment(), **variables, "NNRW_PROGRESS": progress.name},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            preexec_fn=_child_initialiser(),
        )
        try:
            events, sign_of_life, silence = 0, (0, 0), 0.0
            while process.poll() is None:
                before, start = events, time.monotonic()
                events = max([events, *map(int, counts.read().split())])
                yield events - before
                # Once events flow, a Sherpa that only prints is stuck too.
                latest = (events, 0 if events else os.fstat(output.fileno()).st_size)
                # Time spent suspended, by a scheduler or a closed lid, does not count.
                waited = min(time.monotonic() - start, 1.0)
                silence = silence + waited if latest == sign_of_life else 0.0
                sign_of_life = latest
                if silence > timeout:
                    raise _failure(log, f"made no progress for {timeout:g} s (see --timeout)")
                if silence > _GRACE_AFTER_CRASH and _CRASH.search(_end_of(log)):
                    raise _failure(log, "crashed and then hung")
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    progress.unlink()
    if process.returncode < 0:
        raise _failure(log, f"was killed ({signal.strsignal(-process.returncode)})")
    if process.returncode or not (folder / product).exists():
        raise _failure(log, f"stopped before the last event, with status {process.returncode}")


def run_tasks(tasks: Iterable[Task], cores: int = 1) -> Task:
    """Run `cores` tasks at a time and yield their progress. One failure stops them all."""
    waiting = iter(tasks)
    running: list[Task] = []
    with ExitStack() as cleanup:
        while True:
            starting = islice(waiting, cores - len(running))
            running += [cleanup.enter_context(closing(task)) for task in starting]
            if not running:
                return
            for task in list(running):
                try:
                    yield next(task)
                except StopIteration:
                    running.remove(task)
            time.sleep(_POLL)


def tail(text: str) -> str:
    """Return the last lines of a log, indented and without citations and stack frames."""
    kept = [line.rstrip()[:200] for line in text.splitlines() if not _NOISE.search(line)]
    return "\n".join(f"    {line}" for line in kept[-_TAIL_LINES:])


def _end_of(log: Path) -> str:
    with log.open("rb") as stream:
        stream.seek(max(0, log.stat().st_size - 20_000))
        return _COLOUR.sub("", stream.read().decode(errors="replace"))


def _failure(log: Path, what: str) -> NnrwError:
    text = _end_of(log)
    if refusal := _REFUSAL.search(text):
        return NnrwError(refusal[1])
    return NnrwError(f"Sherpa {what}. The end of {log}:\n{tail(text)}")


def _child_initialiser() -> Callable[[], None]:
    """Return what gives a child a process group to kill, and ends it even on `kill -9` of nnrw."""
    libc, pr_set_pdeathsig = ctypes.CDLL(None), 1

    def initialise() -> None:
        os.setpgid(0, 0)  # not a new session, which would escape `nice`
        if sys.platform == "linux":
            libc.prctl(pr_set_pdeathsig, signal.SIGKILL)

    return initialise
