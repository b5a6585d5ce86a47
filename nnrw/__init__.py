"""Parton-shower uncertainty bands for any strong coupling, from one generator run."""

import importlib
from typing import Any

from nnrw.base.lazy import submodule

__version__ = "0.1.0"

# Imported at first use, so that the command line starts quickly.
_HOMES = {
    "Bands": "model.bands",
    "Model": "model.model",
    "NnrwError": "base.errors",
    "Toy": "toy.toy",
    "demo": "reports.demonstration",
    "describe": "reports.summaries",
    "fit": "fitting",
    "load": "model.model",
    "read_couplings": "inputs.couplings_file",
    "read_run": "runs.run_folder",
    "train": "training.trainer",
    "validate": "validation.validator",
    "write_bands": "model.bands_file",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        return submodule(__name__, name)
    return getattr(importlib.import_module(f"nnrw.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "existing", "kfactor", "plots", "sherpa"]
