"""Bands as YODA, CSV or JSON."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.output import Kind, PathLike, replacing, starts_with
from nnrw.base.table import write_csv
from nnrw.histograms.error_names import NNRW, STATS
from nnrw.histograms.observables import Observable
from nnrw.histograms.yoda_io import write as yoda_write
from nnrw.histograms.yoda_io.file import SUFFIXES
from nnrw.model.bands import Bands

ENVELOPE = "envelope"

Shifts = dict[str, tuple[Array, Array]]
"""Each error source's signed shifts, down and up."""
Entry = tuple[Observable, str, Array, Shifts]

_CSV_HEADER = rb"path,weight,bin,([xyz]_low,[xyz]_high,)*value,nnrw,stats(,envelope_\w+)*\r?\n"
_JSON_START = rb'\[\{"path": "/[^\n]*?", "weight": "[^\n]*?", "(x_low|value)": \['


def _holds_bands(file: Path) -> bool:
    if file.name.endswith(SUFFIXES):
        return yoda_write.holds_only_bands(file)
    return starts_with(file, _CSV_HEADER) or starts_with(file, _JSON_START)


BANDS_OUTPUT = Kind("a file of bands", _holds_bands)


def check_bands_name(path: PathLike) -> None:
    """Refuse a file name whose ending names no format."""
    if not Path(path).name.endswith((*SUFFIXES, ".csv", ".json")):
        raise NnrwError(f"{path}: must end in .yoda, .yoda.gz, .csv or .json")


def write_bands(
    bands: Bands | Mapping[str, Bands],
    path: PathLike,
    envelope: Array | None = None,
    *,
    force: bool = False,
) -> None:
    """Write the bands of one point, or of several by weight name. The empty name is the nominal.

    `envelope` holds other predictions, (variations, bins). How far they reach below and above the
    nominal becomes a further error source of it. `force` replaces a file that holds no bands.
    """
    by_weight = {"": bands} if isinstance(bands, Bands) else bands
    observables = [observable for own in by_weight.values() for observable in own.bins.observables]
    stream_bands(by_weight.items(), observables, path, envelope if "" in by_weight else None, force)


def stream_bands(
    named: Iterable[tuple[str, Bands]],
    observables: Sequence[Observable],
    path: PathLike,
    envelope: Array | None,
    force: bool,
    annotations: Mapping[str, str] | None = None,
) -> None:
    """Do `write_bands` with one point in memory at a time. `observables` are all that occur.

    `annotations` go on each object of a YODA file.
    """
    check_bands_name(path)
    if not observables:
        raise NnrwError(f"{path}: there are no bands to write")
    entries = _entries(named, envelope)
    ending = Path(path).suffix
    with replacing(path, BANDS_OUTPUT, force) as draft:
        if ending == ".csv":
            axes = max(len(observable.binning.kinds) for observable in observables)
            _write_csv(entries, axes, envelope is not None, draft)
        elif ending == ".json":
            _write_json(entries, draft)
        else:
            objects = (yoda_write.band_object(*entry, annotations or {}) for entry in entries)
            yoda_write.write_objects(objects, draft)


def _entries(named: Iterable[tuple[str, Bands]], envelope: Array | None) -> Iterator[Entry]:
    for weight, bands in named:
        if bands.ratios.ndim > 2:
            raise NnrwError("name each point of a batch: {'NAME': bands.at(0), ...}")
        value, error, stats = bands.value, bands.error, bands.stats
        errors = {NNRW: (-error, error), STATS: (-stats, stats)}
        if envelope is not None and not weight:
            reach = np.atleast_2d(envelope) - value
            errors[ENVELOPE] = reach.min(axis=0, initial=0), reach.max(axis=0, initial=0)
        for observable, where in zip(
            bands.bins.observables, bands.bins.slices.values(), strict=True
        ):
            shifts = {source: (down[where], up[where]) for source, (down, up) in errors.items()}
            yield observable, weight, value[where], shifts


def _columns(entry: Entry) -> dict[str, list[Any]]:
    observable, _, value, shifts = entry
    columns = {}
    for axis, letter in enumerate("xyz"[: len(observable.binning.kinds)]):
        columns[f"{letter}_low"], columns[f"{letter}_high"] = observable.binning.bounds(axis)
    columns["value"] = value
    for source, (down, up) in shifts.items():
        columns |= (
            {f"{source}_down": down, f"{source}_up": up} if source == ENVELOPE else {source: up}
        )
    return {name: column.tolist() for name, column in columns.items()}


def _write_csv(entries: Iterable[Entry], axes: int, enveloped: bool, path: Path) -> None:
    names = [f"{letter}_{end}" for letter in "xyz"[:axes] for end in ("low", "high")]
    names += ["value", NNRW, STATS, *[f"{ENVELOPE}_down", f"{ENVELOPE}_up"] * enveloped]

    def rows(entry: Entry) -> Iterator[tuple[Any, ...]]:
        observable, weight, value, _ = entry
        columns = _columns(entry)
        cells = (columns.get(name, repeat("")) for name in names)
        return zip(repeat(observable.path), repeat(weight), range(len(value)), *cells)

    write_csv(path, ["path", "weight", "bin", *names], chain.from_iterable(map(rows, entries)))


def _write_json(entries: Iterable[Entry], path: Path) -> None:
    with path.open("w", encoding="utf-8") as stream:
        stream.write("[")
        for number, entry in enumerate(entries):
            stream.write(", " * bool(number) + json.dumps(_json(entry)))
        stream.write("]")


def _json(entry: Entry) -> dict[str, Any]:
    columns = {
        name: [None if isinstance(x, float) and not math.isfinite(x) else x for x in column]
        for name, column in _columns(entry).items()
    }
    return {"path": entry[0].path, "weight": entry[1], **columns}
