"""The error breakdown of an estimate or scatter: a signed shift per source and bin."""

from typing import Any

import numpy as np
import yaml

from nnrw.base.arrays import Array
from nnrw.histograms.observables import Binning
from nnrw.histograms.yoda_io import objects

TOTAL = "total"
"""The name of an error that the file does not break down."""
ROUNDING = 0.01
"""The share of the total variance that the named sources may miss, being typed with few digits."""


def error_breakdown(item: Any, binning: Binning, total: Array) -> dict[str, Array]:
    """Return each source's shift, made symmetric, given the object's total error."""
    errors = _scatter_errors(item) if objects.is_scatter(item) else _errors(item, binning)
    # An unnamed error is the total, of which any named ones are parts.
    if (unnamed := errors.pop("", None if errors else total)) is not None:
        rest = unnamed**2 - sum(shift**2 for shift in errors.values())
        if not errors or np.any(rest > ROUNDING * unnamed**2):
            errors["other" if errors else TOTAL] = np.sqrt(np.maximum(rest, 0))
    return errors


def _symmetric(down: float, up: float) -> float:
    return float(np.copysign(abs(down) + abs(up), up - down) / 2)


def _errors(estimate: Any, binning: Binning) -> dict[str, Array]:
    bins = [estimate.bin(slot) for slot in binning.slots.tolist()] if binning.kinds else [estimate]
    errors: dict[str, Array] = {}
    for index, item in enumerate(bins):
        for source in item.sources():
            shift = _symmetric(*item.errDownUp(source))
            errors.setdefault(source, np.zeros(len(bins)))[index] = shift
    return errors


def _scatter_errors(scatter: Any) -> dict[str, Array]:
    """Read the breakdown that YODA 1 kept in an annotation."""
    meta = scatter.serializeMeta(True, False)
    text = dict(zip(meta[::2], meta[1::2], strict=True)).get("ErrorBreakdown")
    if not text or scatter.dim() != 2:
        return {}
    order = np.argsort([point.x() for point in scatter.points()]).tolist()
    errors: dict[str, Array] = {}
    try:
        breakdown = yaml.safe_load(text) or {}
        for index, point in enumerate(order):
            for source, ends in (breakdown.get(point) or {}).items():
                shift = _symmetric(float(ends["dn"]), float(ends["up"]))
                errors.setdefault(str(source), np.zeros(len(order)))[index] = shift
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        raise objects.UnsupportedError("its ErrorBreakdown is damaged") from None
    return errors
