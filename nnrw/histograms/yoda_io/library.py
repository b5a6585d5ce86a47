"""The YODA library, which pip can't install."""

from typing import Any

from nnrw.base.errors import NnrwError


class YodaMissingError(NnrwError):
    """A YODA file is needed, and YODA is not installed."""


def yoda_library() -> Any:
    """Import YODA, or say how to get it."""
    try:
        import yoda.core
    except ImportError:
        raise YodaMissingError(
            "YODA files need the YODA library: run `make env` in nnrw's checkout, or "
            "`conda install -c conda-forge yoda` (PyPI's `yoda` is unrelated)"
        ) from None
    return yoda.core
