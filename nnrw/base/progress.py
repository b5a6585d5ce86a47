"""Progress bars."""

from typing import Any


def progress_bar(total: int, description: str, unit: str) -> Any:
    """Return a tqdm bar that appears on a terminal once the work has taken a second."""
    from tqdm import tqdm  # slow to import, and prediction never needs it

    return tqdm(total=total, desc=description, unit=unit, delay=1, leave=False, disable=None)
