"""Several strings: as an argument, and in a message."""

from collections.abc import Iterable, Sequence

from nnrw.base.lists import as_list

Strings = str | Iterable[str]


def as_strings(strings: Strings | None) -> list[str]:
    return [] if strings is None else as_list(strings)


def abridged(names: Sequence[str], most: int = 3) -> str:
    """List the first names, and count the others."""
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
