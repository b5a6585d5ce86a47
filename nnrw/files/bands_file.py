"""Bands as YODA, CSV or JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nnrw.arrays import Array
from nnrw.bands import Bands
from nnrw.errors import NnrwError
from nnrw.files.output import PathLike, replacing
from nnrw.files.table import write_csv
from nnrw.files.yoda_io import write as yoda_write
from nnrw.files.yoda_io.file import SUFFIXES
from nnrw.observables import Observable

ENVELOPE = "envelope"

Shifts = dict[str, tuple[Array, Array]]
"""Each error source's signed shifts, down and up."""
Entry = tuple[Observable, str, Array, Shifts]


def check_bands_name(path: PathLike) -> None:
    """Refuse a file name whose ending names no format."""
    if not Path(path).name.endswith((*SUFFIXES, ".csv", ".json")):
        raise NnrwError(f"{path}: must end in .yoda, .yoda.gz, .csv or .json")


def write_bands(
    bands: Bands | Mapping[str, Bands], path: PathLike, envelope: Array | None = None
) -> None:
    """Write the bands of one point, or of several by weight name. The empty name is the nominal.

    `envelope` holds other predictions, (variations, bins). How far they reach below and above the
    nominal becomes a further error source of it.
    """
    check_bands_name(path)
    entries = list(_entries({"": bands} if isinstance(bands, Bands) else bands, envelope))
    if Path(path).suffix == ".csv":
        _write_csv(entries, path)
    elif Path(path).suffix == ".json":
        with replacing(path) as draft:
            draft.write_text(json.dumps(list(map(_json, entries))), encoding="utf-8")
    else:
        yoda_write.write_objects((yoda_write.band_object(*entry) for entry in entries), path)


def _entries(by_weight: Mapping[str, Bands], envelope: Array | None) -> Iterator[Entry]:
    for weight, bands in by_weight.items():
        if bands.ratios.ndim > 2:
            raise NnrwError("name each point of a batch: {'NAME': bands.at(0), ...}")
        value, error, stats = bands.value, bands.error, bands.stats
        errors = {"nnrw": (-error, error), "stats": (-stats, stats)}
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


def _write_csv(entries: list[Entry], path: PathLike) -> None:
    tables = list(map(_columns, entries))
    names = list(dict.fromkeys(name for table in sorted(tables, key=len)[::-1] for name in table))
    rows = (
        [
            observable.path,
            weight,
            row,
            *(table[name][row] if name in table else "" for name in names),
        ]
        for (observable, weight, value, _), table in zip(entries, tables, strict=True)
        for row in range(len(value))
    )
    write_csv(path, ["path", "weight", "bin", *names], rows)


def _json(entry: Entry) -> dict[str, Any]:
    columns = {
        name: [None if isinstance(x, float) and not math.isfinite(x) else x for x in column]
        for name, column in _columns(entry).items()
    }
    return {"path": entry[0].path, "weight": entry[1], **columns}
