"""The data that a fit is given, brought onto the model's bins."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Mask
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.base.strings import Strings
from nnrw.fitting.data_errors import measured_bins, statistical_sources
from nnrw.fitting.matched import Matched
from nnrw.fitting.normalisation import is_counted
from nnrw.fitting.reference_data import Measurement, read_reference, rivet_reference
from nnrw.histograms.analysis_names import current_name
from nnrw.histograms.error_names import STATS
from nnrw.histograms.observables import Binning, Observable
from nnrw.histograms.selection import Selection, any_of
from nnrw.histograms.yoda_io.paths import CROSS_SECTION
from nnrw.model.model import Model
from nnrw.runs.run import Run
from nnrw.runs.run_folder import read_run, run_folders

Data = PathLike | Run | Mapping[str, Measurement] | None
Range = tuple[float, float] | tuple[str, float, float]
"""(low, high) along the first axis, for every histogram or for those that a pattern finds."""

MAX_BINS = 4000
"""A fit of so many takes seconds, plots included."""
EDGE_TOLERANCE = 1e-3
"""As a share of a bin's width: edges are typed with few digits."""


def matched_data(
    model: Model, data: Data, select: Strings, ranges: Sequence[Range]
) -> list[Matched]:
    """Read the data for the selected histograms, and mark the bins within the ranges."""
    own = {observable.path: observable for observable in model.bins.observables}
    paths = Selection(select).choose(own, "the model")
    if not select and len(paths) > 1:  # any file from Rivet has one, be it meant as data or not
        paths = [path for path in paths if path != CROSS_SECTION]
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
    windows: dict[str, list[tuple[float, float]]] = {
        path: [] for path in _each_measurement_once({p: found[p] for p in paths if p in found})
    }
    for *pattern, low, high in ranges:
        if not low < high:
            raise NnrwError(f"the range {low:g} to {high:g} is empty; give the lower end first")
        for path in Selection(map(str, pattern)).choose(windows, "the fit"):
            windows[path].append((low, high))
    if (size := sum(own[path].binning.size for path in windows)) > MAX_BINS:
        raise NnrwError(
            f"{origin}: {size} bins are more than a fit's limit of {MAX_BINS}; "
            "choose histograms with --select"
        )
    return [_match(model, own[path], found[path], windows[path]) for path in windows]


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
        data = read_run(run_folders([data])[0], any_of(paths))
    setup = data.couplings.setup
    tallies = {current_name(path): tally for path, tally in data.tallies.items()}
    return {
        path: Measurement(
            tally.observable,
            tally.value[0],
            {STATS: tally.error[0]},
            data.name,
            (setup.energy,) if setup.energy else (),
            setup.level,
        )
        for path in paths
        if (tally := tallies.get(current_name(path)))
    }, data.name


def _each_measurement_once(found: Mapping[str, Measurement]) -> list[str]:
    """Of histograms with the same data, keep the measurement's own, or else the first."""
    kept: dict[str, str] = {}
    for path in sorted(found, key=lambda path: not path.startswith(f"/{found[path].analysis}/")):
        if (first := kept.setdefault(found[path].observable.path, path)) != path:
            logging.getLogger("nnrw").warning(
                "%s has the same data as %s, and is left out", path, first
            )
    return [path for path in found if path in kept.values()]


def _match(
    model: Model, own: Observable, data: Measurement, windows: list[tuple[float, float]]
) -> Matched:
    name, theirs = f"{data.origin}: {data.observable.path}", data.observable.binning
    positions = own.binning.positions_in(theirs, EDGE_TOLERANCE)
    wanted, offered = _within(own.binning, windows, name), _within(theirs, windows, name)
    lone_own = np.flatnonzero(wanted & (positions < 0))
    lone_theirs = np.setdiff1d(np.flatnonzero(offered), positions)
    if len(lone_own) and len(lone_theirs):
        raise NnrwError(
            f"{name}: its bins don't match the model's: it has {theirs.size}, with one at "
            f"{theirs.label(lone_theirs[0])}, and the model has {own.binning.size}, with one at "
            f"{own.binning.label(lone_own[0])}; rebin one of them, or avoid these bins with "
            "--range or --select"
        )
    histogram = model.bins.of(own.path)
    counted = is_counted(histogram)
    known = np.isfinite((data.value + data.total_error)[positions] + histogram.nominal)
    # Only a count can be 0; anything else is 0 for want of entries.
    bins = np.flatnonzero((positions >= 0) & known & (counted | (histogram.nominal != 0)))
    rows = positions[bins]
    if not wanted[bins].any():
        raise NnrwError(f"{name}: has no bin with a value{' in the range' if windows else ''}")
    if not data.total_error[rows].any() and data.value[rows].any():
        raise NnrwError(f"{name}: has no errors, so it can't be fitted")
    value, errors = data.value[rows], {source: e[rows] for source, e in data.errors.items()}
    statistical = statistical_sources(value, errors, own.binning.volumes[bins])
    matched = Matched(own, bins, wanted[bins], value, errors, statistical, data)
    matched = matched.only(measured_bins(matched, histogram.nominal[bins], counted))
    if (shared := matched.chosen.sum()) < max(wanted.sum(), offered.sum()):
        logging.getLogger("nnrw").warning(
            "%s: has %d bins and the model %d; only the %d in which both have a value, and the "
            "data an error, are fitted",
            *(name, offered.sum(), wanted.sum(), shared),
        )
    return matched


def _within(binning: Binning, windows: list[tuple[float, float]], name: str) -> Mask:
    """Return the bins that lie wholly inside one of the windows, or all if there is none."""
    if not windows:
        return np.ones(binning.size, bool)
    try:
        low, high = (bound.astype(float) for bound in binning.bounds())
    except (IndexError, ValueError):
        raise NnrwError(f"{name}: has no numerical axis for a range to apply to") from None
    slack = EDGE_TOLERANCE * (high - low)
    return np.any([(low >= start - slack) & (high <= end + slack) for start, end in windows], 0)
