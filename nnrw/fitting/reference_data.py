"""Reference data with its error sources: from a YODA file, or from Rivet's own collection."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import yaml

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.histograms.analysis_names import current_name
from nnrw.histograms.error_names import STATS
from nnrw.histograms.observables import Observable
from nnrw.histograms.yoda_io import objects
from nnrw.histograms.yoda_io.breakdown import error_breakdown
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.paths import REF, analysis_of, join_weight
from nnrw.inputs.run_setup import Level
from nnrw.runs.record_annotation import read_record

ALIASES = {"/NNRW_THRUST/thrust": "/ALEPH_2004_I636645/d54-x01-y01"}
ALIAS_ENERGY = 91.2
"""In GeV. The histogram behind the alias is ALEPH's at the Z pole, of many energies."""

_OPTIONS = re.compile(r"^(/[^/:]+):[^/]*")
_PUBLISHED = re.compile(r"\w+_\d{4}_\w+")


@dataclass(frozen=True, eq=False)
class Measurement:
    """One histogram's data. Arrays follow `observable.binning`, which may not be the model's."""

    observable: Observable
    """With the path that the data has in its file."""
    value: Array
    errors: dict[str, Array]
    """Each source's shift, made symmetric. It keeps the sign of the upward variation."""
    origin: str
    energies: tuple[float, ...] = ()
    """The collision energy in GeV is one of these, if any is known."""
    level: Level | None = None

    @property
    def analysis(self) -> str:
        """The Rivet 4 name of the analysis whose data it is."""
        return analysis_of(_plain_path(self.observable.path.removeprefix(REF)))

    @property
    def is_measured(self) -> bool:
        """Whether it is an experiment's published result."""
        published = bool(_PUBLISHED.fullmatch(self.analysis))
        return published and self.observable.path.startswith(REF + "/")

    @property
    def total_error(self) -> Array:
        return np.sqrt(sum((shift**2 for shift in self.errors.values()), np.zeros(len(self.value))))


def read_reference(
    path: PathLike, wanted: Iterable[str], nominal_weight: str = ""
) -> dict[str, Measurement]:
    """Return the data that a YODA file has for these histogram paths. `/REF` comes before plain."""
    file, found = YodaFile(path), {}
    spelt = {current_name(name): name for name in file.spans}
    setup = read_record(file).setup
    for own in wanted:
        plain = _reference_path(own)
        names = REF + own, REF + plain, own, join_weight(own, nominal_weight), plain
        if name := next(filter(None, (spelt.get(current_name(name)) for name in names)), None):
            data = _measurement(file, name)
            if data.is_measured:  # experiments publish what they correct to stable particles
                energies = (
                    (ALIAS_ENERGY,) if plain in ALIASES.values() else _energies(data.analysis)
                )
                found[own] = replace(data, energies=energies, level="hadron")
            else:
                energies = (setup.energy,) if setup.energy else ()
                found[own] = replace(data, energies=energies, level=setup.level)
    return found


@cache
def _energies(analysis: str) -> tuple[float, ...]:
    """Return the collision energies that Rivet lists for an analysis, if it is installed."""
    try:
        import rivet

        info = yaml.load(
            Path(rivet.findAnalysisInfoFile(f"{analysis}.info")).read_bytes(), yaml.CSafeLoader
        )
        return tuple(
            2 * math.sqrt(math.prod(entry)) if isinstance(entry, list) else float(entry)
            for entry in info["Energies"]
        )
    except (ImportError, OSError, yaml.YAMLError, KeyError, TypeError, ValueError):
        return ()


def rivet_reference(wanted: Iterable[str]) -> dict[str, Measurement]:
    """Return Rivet's own reference data for those of these histogram paths that have any."""
    try:
        import rivet
    except ImportError:
        raise NnrwError(
            "Rivet's reference data needs Rivet (`conda install -c conda-forge rivet`); "
            "or give a YODA file with --data"
        ) from None
    by_analysis: dict[str, list[str]] = {}
    for own in wanted:
        by_analysis.setdefault(analysis_of(_reference_path(own)), []).append(own)
    found: dict[str, Measurement] = {}
    for analysis, paths in by_analysis.items():
        if file := rivet.findAnalysisRefFile(f"{analysis}.yoda"):
            found |= read_reference(Path(file), paths)
    return {own: data for own, data in found.items() if data.observable.path.startswith(REF + "/")}


def _plain_path(path: str) -> str:
    """Reference data knows no analysis options, and has the Rivet 4 name."""
    return current_name(_OPTIONS.sub(r"\1", path))


def _reference_path(path: str) -> str:
    plain = _plain_path(path)
    return ALIASES.get(plain, plain)


def _measurement(file: YodaFile, name: str) -> Measurement:
    (item,) = file.objects([name])
    try:
        binning, annotations = objects.binning_of(item), objects.annotations_of(item)
        if objects.is_histogram(item) or objects.is_profile(item):
            item = item.mkEstimate(name, STATS)
        value, total = objects.values_of(item, binning)
        errors = error_breakdown(item, binning, total)
    except objects.UnsupportedError as reason:
        raise NnrwError(f"{file.path}: {name} can't be used: {reason}") from None
    return Measurement(Observable(name, binning, annotations), value, errors, str(file.path))
