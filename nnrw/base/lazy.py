"""Importing at first use, so that `import nnrw` and the command line start quickly."""

import importlib
import importlib.util
from types import ModuleType


def submodule(package: str, name: str) -> ModuleType:
    """Serve as a package's `__getattr__`: import its module `name`."""
    if (
        name.startswith("_")
        or not name.isidentifier()
        or not importlib.util.find_spec(f"{package}.{name}")
    ):
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return importlib.import_module(f"{package}.{name}")
