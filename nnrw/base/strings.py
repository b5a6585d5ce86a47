"""Arguments that are one string or several."""

from collections.abc import Iterable

Strings = str | Iterable[str]


def as_strings(strings: Strings | None) -> list[str]:
    """Take one string as a list of one, and not as its letters."""
    return [strings] if isinstance(strings, str) else [] if strings is None else list(strings)
