"""Where the C++ sources, cards and workflow that ship with nnrw are."""

from pathlib import Path


def bundled(folder: str) -> Path:
    """Return a top-level folder of the project, in an installed wheel or in a checkout."""
    package = Path(__file__).resolve().parents[1]
    installed = package / "_bundled"
    return (installed if installed.is_dir() else package.parent) / folder
