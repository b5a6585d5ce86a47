"""Writing results so that a failure never leaves half a file or destroys an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nnrw.errors import NnrwError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), folder: bool = False) -> None:
    """Refuse, before any work is done, an output that can't be written or that is an input."""
    path = Path(path)
    if not path.parent.is_dir():
        raise NnrwError(f"{path}: the folder {path.parent} does not exist")
    if not path.exists():
        return
    if path.is_dir() != folder:
        raise NnrwError(f"{path}: exists and is {'not ' if folder else ''}a folder")
    if any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise NnrwError(f"{path}: is also an input; choose another output")


def _hidden_twin(path: Path, folder: Path) -> Path:
    # The name ends as the real one does, because writers choose their format by the ending.
    return folder / f".{os.urandom(4).hex()}.{path.name}"


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NnrwError(f"{path}: could not be written: {error.strerror or error}") from error


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path to write to, which replaces `path` only if the block succeeds."""
    check_output(path)
    target = Path(path).resolve()
    draft = _hidden_twin(target, target.parent)
    with _naming_failures(Path(path)):
        try:
            yield draft
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def filling(folder: PathLike) -> Iterator[Path]:
    """Yield a hidden folder whose files move into `folder` only if the block succeeds.

    Other files already in `folder` stay.
    """
    check_output(folder, folder=True)
    target = Path(folder).resolve()
    draft = _hidden_twin(target, target if target.exists() else target.parent)
    with _naming_failures(Path(folder)):
        try:
            draft.mkdir()
            yield draft
            if not target.exists():
                draft.rename(target)
                return
            for file in sorted(path for path in draft.rglob("*") if path.is_file()):
                destination = target / file.relative_to(draft)
                destination.parent.mkdir(parents=True, exist_ok=True)
                file.replace(destination)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
