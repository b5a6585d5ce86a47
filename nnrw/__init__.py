"""Parton-shower uncertainty bands for any strong coupling, from one generator run."""

import importlib
from typing import Any

from nnrw.lazy import submodule

__version__ = "0.1.0"

# Imported at first use, so that the command line starts quickly.
_HOMES = {
    "Bands": "bands",
    "Model": "model",
    "NnrwError": "errors",
    "Toy": "toy_runs",
    "demo": "demonstration",
    "describe": "summaries",
    "fit": "fitting",
    "load": "model",
    "read_couplings": "files.couplings_file",
    "read_run": "files.run_folder",
    "train": "trainer",
    "validate": "validation.validator",
    "write_bands": "files.bands_file",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        return submodule(__name__, name)
    return getattr(importlib.import_module(f"nnrw.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "existing", "kfactor", "plots", "sherpa"]
