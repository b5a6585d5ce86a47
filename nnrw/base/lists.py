"""Arguments that are one item or several."""

from collections.abc import Iterable
from typing import Any


def as_list(items: Any) -> list[Any]:
    """Take one item as a list of one. A string is one item, and not its letters."""
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]
