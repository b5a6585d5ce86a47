"""`select`: regular expressions, of which a histogram's path must contain one."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

from nnrw.base.errors import NnrwError
from nnrw.base.strings import Strings, as_strings
from nnrw.histograms.analysis_names import current_name, former_name, may_hold_former_name

T = TypeVar("T")


class Selection:
    """Tells whether a path is chosen. With no pattern, every path is."""

    def __init__(self, select: Strings | None = ()) -> None:
        self.patterns = as_strings(select)
        for pattern in self.patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise NnrwError(f"{pattern!r} is not a regular expression: {error}") from error

    def __call__(self, path: str) -> bool:
        return not self.patterns or any(_matches(pattern, path) for pattern in self.patterns)

    def choose(self, paths: Iterable[str], owner: str) -> list[str]:
        """Return the chosen ones of `owner`'s paths, and refuse a pattern that matches none."""
        paths = list(paths)
        for pattern in self.patterns:
            if not any(_matches(pattern, path) for path in paths):
                raise NnrwError(f"{owner}: has no path that matches {pattern}")
        return list(filter(self, paths))

    def choose_modelled(
        self, modelled: Mapping[str, T], skipped: Mapping[str, str], owner: str
    ) -> tuple[dict[str, T], dict[str, str]]:
        """Cut both to the chosen paths, and refuse a pattern that matches only skipped ones."""
        paths = self.choose([*modelled, *skipped], owner)
        for pattern in self.patterns:
            found = [path for path in paths if _matches(pattern, path)]
            if found[0] not in modelled:
                raise NnrwError(f"{owner}: {found[0]} is skipped: {skipped[found[0]]}")
        return (
            {path: modelled[path] for path in paths if path in modelled},
            {path: skipped[path] for path in paths if path in skipped},
        )


def any_of(paths: Iterable[str]) -> str:
    """Return one pattern for exactly these paths, so that some of them may be missing."""
    return "|".join(f"^{re.escape(path)}$" for path in paths)


def _matches(pattern: str, path: str) -> bool:
    """Search the path as the pattern spells its analysis, so that exclusions work too."""
    other = current_name(path)
    if other == path and may_hold_former_name(pattern):
        other = former_name(path)
    own_words, other_words = (set(re.findall(r"[A-Z]?\d+", text)) for text in (path, other))
    respelt = any(word in pattern for word in other_words - own_words)
    return bool(re.search(pattern, other if respelt else path))
