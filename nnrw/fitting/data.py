"""The data that a fit is given, brought onto the model's bins."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nnrw.arrays import Array, Indices, Mask
from nnrw.errors import NnrwError
from nnrw.files.output import PathLike
from nnrw.files.run_folder import read_run, run_folders
from nnrw.files.yoda_io.reference import Measurement, read_reference, rivet_reference
from nnrw.model import Model
from nnrw.observables import CONTINUOUS, Binning, Observable
from nnrw.runs import Run

Data = PathLike | Run | Mapping[str, Measurement] | None
Range = tuple[float, float] | tuple[str, float, float]
"""(low, high) along the first axis, for every histogram or for those that a pattern finds."""

MAX_BINS = 4000
EDGE_TOLERANCE = 1e-3
"""As a share of a bin's width: edges are typed with few digits."""


@dataclass(frozen=True, eq=False)
class Matched:
    """One histogram's data, in the bins that it shares with the model."""

    observable: Observable
    bins: Indices
    """Positions within the model's histogram."""
    chosen: Mask
    value: Array
    errors: dict[str, Array]
    source: Measurement


def matched_data(
    model: Model, data: Data, select: Sequence[str], ranges: Sequence[Range]
) -> list[Matched]:
    """Read the data for the selected histograms, and mark the bins within the ranges."""
    own = {observable.path: observable for observable in model.bins.observables}
    paths = list(dict.fromkeys(p for pattern in select or [""] for p in _find(pattern, list(own))))
    filled = np.nan_to_num(model.bins.nominal) != 0
    # An analysis often books histograms for beam energies that the run never had.
    if empty := [path for path in paths if not filled[model.bins.slices[path]].any()]:
        unfilled = f"the model's run did not fill {empty[0]}{_and_more(len(empty))}"
        if len(empty) == len(paths):
            raise NnrwError(unfilled)
        logging.getLogger("nnrw").warning("%s; the fit goes without", unfilled)
        paths = [path for path in paths if filled[model.bins.slices[path]].any()]
    found, origin = _read(model, data, paths)
    if missing := [path for path in paths if path not in found]:
        absent = f"{origin}: has no data for {missing[0]}" + _and_more(len(missing))
        if len(missing) == len(paths):
            raise NnrwError(absent + ("; give a YODA file with --data" if data is None else ""))
        logging.getLogger("nnrw").warning("%s", absent)
    windows: dict[str, list[tuple[float, float]]] = {path: [] for path in paths if path in found}
    for *pattern, low, high in ranges:
        if not low < high:
            raise NnrwError(f"the range {low:g} to {high:g} is empty; give the lower end first")
        for path in _find(str(pattern[0]) if pattern else "", list(windows)):
            windows[path].append((low, high))
    if (size := sum(own[path].binning.size for path in windows)) > MAX_BINS:
        raise NnrwError(
            f"{origin}: {size} bins are more than a fit's limit of {MAX_BINS}; "
            "choose histograms with --select"
        )
    return [_match(model, own[path], found[path], windows[path]) for path in windows]


def _find(pattern: str, paths: list[str]) -> list[str]:
    try:
        found = [path for path in paths if re.search(pattern, path)]
    except re.error as error:
        raise NnrwError(f"{pattern!r} is not a regular expression: {error}") from error
    if not found:
        raise NnrwError(f"{pattern!r} is not in {paths[0]}{_and_more(len(paths))}")
    return found


def _and_more(count: int) -> str:
    return f" or {count - 1} more of the model's histograms" if count > 1 else ""


def _read(model: Model, data: Data, paths: list[str]) -> tuple[Mapping[str, Measurement], str]:
    if data is None:
        return rivet_reference(paths), "Rivet's reference data"
    if isinstance(data, Mapping):
        return data, "the mapping"
    if not isinstance(data, Run):
        if not Path(data).is_dir():
            return read_reference(data, paths, model.couplings.nominal_weight), str(data)
        data = read_run(run_folders([data])[0], [f"^{re.escape(path)}$" for path in paths])
    return {
        path: Measurement(tally.observable, tally.value[0], {"stats": tally.error[0]}, data.name)
        for path, tally in data.tallies.items()
    }, data.name


def _match(
    model: Model, own: Observable, data: Measurement, windows: list[tuple[float, float]]
) -> Matched:
    name, theirs = f"{data.origin}: {data.observable.path}", data.observable.binning
    same = _same_bins(own.binning, theirs)
    wanted, offered = _within(own.binning, windows, name), _within(theirs, windows, name)
    lone_own = np.flatnonzero(wanted & ~same.any(axis=1))
    lone_theirs = np.flatnonzero(offered & ~same.any(axis=0))
    if len(lone_own) and len(lone_theirs):
        raise NnrwError(
            f"{name}: its bins don't match the model's: it has {theirs.size}, with one at "
            f"{theirs.label(lone_theirs[0])}, and the model has {own.binning.size}, with one at "
            f"{own.binning.label(lone_own[0])}; rebin one of them, or avoid these bins with "
            "--range or --select"
        )
    bins, rows = np.nonzero(same)
    nominal = model.bins.nominal[model.bins.slices[own.path]]
    known = np.isfinite(data.value[rows] + data.total_error[rows] + nominal[bins])
    bins, rows = bins[known], rows[known]
    if not wanted[bins].any():
        raise NnrwError(f"{name}: has no bin with a value{' in the range' if windows else ''}")
    if not data.total_error[rows].any() and data.value[rows].any():
        raise NnrwError(f"{name}: has no errors, so it can't be fitted")
    if (shared := wanted[bins].sum()) < max(wanted.sum(), offered.sum()):
        logging.getLogger("nnrw").warning(
            "%s: has %d bins and the model %d; only the %d in which both have a value are fitted",
            *(name, offered.sum(), wanted.sum(), shared),
        )
    errors = {source: shift[rows] for source, shift in data.errors.items()}
    return Matched(own, bins, wanted[bins], data.value[rows], errors, data)


def _same_bins(own: Binning, theirs: Binning) -> Mask:
    same = np.full((own.size, theirs.size), len(own.kinds) == len(theirs.kinds))
    for axis, (kind, their_kind) in enumerate(zip(own.kinds, theirs.kinds, strict=False)):
        (low, high), (their_low, their_high) = own.bounds(axis), theirs.bounds(axis)
        if kind == their_kind == CONTINUOUS:
            miss = np.maximum(np.abs(low[:, None] - their_low), np.abs(high[:, None] - their_high))
            same &= miss <= EDGE_TOLERANCE * (high - low)[:, None]
        else:
            same &= (low.astype(str)[:, None] == their_low.astype(str)) & (kind == their_kind)
    return same


def _within(binning: Binning, windows: list[tuple[float, float]], name: str) -> Mask:
    """Return the bins that lie wholly inside one of the windows, or all if there is none."""
    if not windows:
        return np.ones(binning.size, bool)
    if binning.kinds[:1] in ("", "s"):
        raise NnrwError(f"{name}: has no numerical axis for a range to apply to")
    low, high = binning.bounds()
    slack = EDGE_TOLERANCE * (high - low)
    return np.any([(low >= start - slack) & (high <= end + slack) for start, end in windows], 0)
