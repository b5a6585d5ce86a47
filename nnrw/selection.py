"""`select`: regular expressions, of which a histogram's path must contain one."""

import dataclasses
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from nnrw.analysis_names import current_name, former_name, may_hold_former_name
from nnrw.errors import NnrwError

if TYPE_CHECKING:
    from nnrw.runs import Run

Strings = str | Iterable[str]


def as_strings(strings: Strings | None) -> list[str]:
    """Take one string as a list of one, and not as its letters."""
    return [strings] if isinstance(strings, str) else [] if strings is None else list(strings)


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

    def apply(self, run: "Run") -> "Run":
        """Return the run with the chosen histograms alone."""
        paths = self.choose([*run.tallies, *run.skipped], run.name)
        for pattern in self.patterns:
            found = [path for path in paths if _matches(pattern, path)]
            if found[0] not in run.tallies:
                raise NnrwError(f"{run.name}: {found[0]} is skipped: {run.skipped[found[0]]}")
        return dataclasses.replace(
            run,
            tallies={path: run.tallies[path] for path in paths if path in run.tallies},
            skipped={path: run.skipped[path] for path in paths if path in run.skipped},
        )


def _matches(pattern: str, path: str) -> bool:
    """Search the path as the pattern spells its analysis, so that exclusions work too."""
    other = current_name(path)
    if other == path and may_hold_former_name(pattern):
        other = former_name(path)
    own_words, other_words = (set(re.findall(r"[A-Z]?\d+", text)) for text in (path, other))
    respelt = any(word in pattern for word in other_words - own_words)
    return bool(re.search(pattern, other if respelt else path))
