"""What a shower model's file holds, and the migration from its earlier format."""

from typing import Any, Literal

import msgspec
import numpy as np

from nnrw.base.model_file import Arrays, Header, ModelKind
from nnrw.base.schema import Positive
from nnrw.histograms.observables import ObservableRecord
from nnrw.inputs.couplings_schema import from_format_1


class ShowerHeader(msgspec.Struct):
    recipe: Literal["default", "paper"]
    couplings: dict[str, Any]
    """As in `couplings.yaml`."""
    observables: list[ObservableRecord]
    provenance: dict[str, Any]
    plain_units: dict[str, Positive]
    smooth: bool = False
    compensated: bool = True


def _from_format_1(header: Header, arrays: Arrays) -> None:
    header["couplings"] = from_format_1(header["couplings"], "the model")
    header["plain_units"] = {}
    if "pooling" in arrays:
        arrays["averaging"] = arrays.pop("pooling")
        arrays["pairs"] = np.empty((2, 0), int)


KIND = ModelKind("shower", (_from_format_1,))
