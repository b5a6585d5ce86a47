"""Writing results whole or not at all, and only in place of what nnrw wrote of the same kind."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nnrw.base.drafts import clear_abandoned, drafting, is_draft
from nnrw.base.errors import NnrwError

PathLike = str | os.PathLike[str]

HEAD_BYTES = 1 << 16
"""Enough to hold the header of any text format."""


@dataclass(frozen=True)
class Kind:
    """A kind of output, and how its files are told from all others."""

    name: str
    """As in "is not {name} that nnrw wrote"."""
    recognises: Callable[[Path], bool]
    """Judges a file by its content. It may raise on a file of another format."""
    files: Callable[[Path], Iterable[str]] | None = None
    """For a folder: the names that any run may write there, and those that its last run wrote."""

    def wrote(self, file: Path) -> bool:
        """Whether nnrw wrote this file, as output of this kind."""
        try:
            return self.recognises(file)
        except Exception:  # a stranger's file can trip any parser in any way
            return False


def starts_with(file: Path, pattern: bytes) -> bool:
    """Whether the file's first bytes match this regular expression."""
    with file.open("rb") as stream:
        return bool(re.match(pattern, stream.read(HEAD_BYTES), re.DOTALL))


def check_input(path: PathLike, what: str = "file") -> None:
    """Refuse a path that names no file."""
    if not os.fspath(path):
        raise NnrwError(f"the name of the {what} is empty")
    if not Path(path).is_file():
        raise NnrwError(f"{path}: no such {what}")


def check_output(
    path: PathLike,
    inputs: Iterable[PathLike] = (),
    folder: bool = False,
    *,
    kind: Kind | None = None,
    force: bool = False,
) -> None:
    """Refuse, before any work is done, an output that can't be written or would destroy a file.

    `force` allows replacing a file of another kind, but never one of the `inputs`. Without a
    `kind`, the caller answers for what is replaced.
    """
    if not os.fspath(path):
        raise NnrwError("the output's name is empty")
    path, inputs = Path(path), list(inputs)
    folder = folder or bool(kind and kind.files)
    if not path.parent.is_dir():
        raise NnrwError(f"{path}: the folder {path.parent} does not exist")
    if path.exists() and path.is_dir() != folder:
        raise NnrwError(f"{path}: exists and is {'not ' if folder else ''}a folder")
    if not os.access(path if path.is_dir() else path.resolve().parent, os.W_OK):
        raise NnrwError(f"{path}: could not be written: no permission for its folder")
    if not folder:
        _check_file(path, inputs, kind, force)
    elif kind and kind.files:
        for name in kind.files(path):
            _check_file(path / name, inputs, kind, force)


def _check_file(file: Path, inputs: list[PathLike], kind: Kind | None, force: bool) -> None:
    if blocking := [part for part in file.parents if part.exists() and not part.is_dir()]:
        raise NnrwError(f"{blocking[0]}: exists and is not a folder")
    if not file.exists():
        return
    if not file.is_file():
        raise NnrwError(f"{file}: exists and is not a regular file")
    if any(Path(source).exists() and file.samefile(source) for source in inputs):
        raise NnrwError(f"{file}: is also an input; choose another output")
    # An empty file, such as `mktemp` makes, holds nothing to lose.
    if kind and not force and file.stat().st_size and not kind.wrote(file):
        raise NnrwError(
            f"{file}: is not {kind.name} that nnrw wrote, and is kept; "
            "choose another output, or replace it with --force"
        )


@contextmanager
def _naming_failures(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NnrwError(f"{path}: could not be written: {error.strerror or error}") from error


@contextmanager
def replacing(path: PathLike, kind: Kind | None = None, force: bool = False) -> Iterator[Path]:
    """Yield a hidden path to write to, which replaces `path` only if the block succeeds."""
    check_output(path, kind=kind, force=force)
    target = Path(path).resolve()
    if is_draft(target):  # already hidden, by a caller that also names any failure
        yield target
        _flush(target)
        return
    with _naming_failures(path), drafting(Path(path).name, target.parent) as draft:
        yield draft
        _flush(draft)
        draft.replace(target)


def _flush(file: Path) -> None:
    with file.open("rb") as written:
        os.fsync(written.fileno())


@contextmanager
def filling(folder: PathLike, kind: Kind | None = None, force: bool = False) -> Iterator[Path]:
    """Yield a hidden folder whose files move into `folder` only if the block succeeds.

    What an earlier run of this `kind` wrote there is removed, and other files stay.
    """
    check_output(folder, folder=True, kind=kind, force=force)
    target = Path(folder).resolve()
    clear_abandoned(target.parent)
    home = target if target.exists() else target.parent
    with _naming_failures(folder), drafting("folder", home) as draft:
        draft.mkdir()
        yield draft
        if target.exists():
            _move_in(draft, Path(folder), kind, force)
        else:
            draft.rename(target)


def _move_in(draft: Path, folder: Path, kind: Kind | None, force: bool) -> None:
    names = sorted(str(file.relative_to(draft)) for file in draft.rglob("*") if file.is_file())
    for name in names:  # some are known only now
        _check_file(folder / name, [], kind, force)
    if kind and kind.files:
        earlier = (folder / name for name in set(kind.files(folder)).difference(names))
        for stale in list(filter(kind.wrote, earlier)):
            stale.unlink()
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(folder / name)
