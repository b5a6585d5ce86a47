"""What a run folder or a model holds, in words."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

from nnrw.base.errors import NnrwError
from nnrw.base.model_file import read_model_file
from nnrw.base.output import PathLike
from nnrw.histograms.observables import Observable
from nnrw.histograms.yoda_io.file import INPUT_SUFFIXES, refuse_hdf5
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.joined import Inputs
from nnrw.inputs.parameters import stated
from nnrw.model.model import Model
from nnrw.model.storage import KIND
from nnrw.training.nominal_bins import bins_of
from nnrw.training.provenance import provenance_of, training_notes
from nnrw.training.trainer import read_ratios

MAX_LISTED = 40


def describe(path: PathLike) -> str:
    """Say what a run folder or a model file holds, and the range it can be trusted in."""
    if Path(path).is_dir():
        ratios = read_ratios(path)
        bins, couplings, provenance = bins_of(ratios), ratios.couplings, provenance_of(ratios)
        lines = [f"{path}: run of {couplings.generator}"]
    else:
        from nnrw.kfactor import model as kfactor

        _refuse_yoda_file(Path(path))
        builders = {KIND: Model.from_stored, kfactor.KIND: kfactor.KFactorModel.from_stored}
        model = read_model_file(path, builders)
        if not isinstance(model, Model):
            return f"{path}: {model!r}"
        bins, couplings, provenance = model.bins, model.couplings, model.provenance
        lines = [
            f"{path}: model of {couplings.generator}, {model.networks.recipe} recipe, "
            f"{model.networks.replicas} replicas, seed {provenance['seed']}"
        ]
    lines.append(f"set-up: {couplings.setup}")
    lines += _indented(
        f"{run['name']}: {_count(run['jobs'], 'job')}"
        + (f", {run['events']:,} events" if run["events"] else "")
        + f", errors: {run['covariance']}"
        for run in provenance["runs"]
    )
    lines += _variation_lines(couplings)
    lines.append(f"{_count(len(bins.observables), 'histogram')}, {_count(len(bins), 'bin')}")
    lines += _indented(
        _histogram_line(observable, bool(bins.area[bins.slices[observable.path]].any()))
        for observable in bins.observables
    )
    lines += [f"  skipped {path}: {reason}" for path, reason in provenance["skipped"].items()]
    notes = training_notes(bins, couplings, {**provenance, "skipped": {}})
    return "\n".join(lines + [f"note: {note}" for note in notes])


def _refuse_yoda_file(path: Path) -> None:
    """A sound job must not be called a damaged model. A model may have any name."""
    if path.name.endswith(INPUT_SUFFIXES) and path.is_file() and not zipfile.is_zipfile(path):
        refuse_hdf5(path)
        raise NnrwError(f"{path}: is a YODA file; give its run folder, or a model")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _indented(lines: Iterable[str]) -> list[str]:
    listed = list(lines)
    more = [f"and {len(listed) - MAX_LISTED} more"] if len(listed) > MAX_LISTED else []
    return [f"  {line}" for line in listed[:MAX_LISTED] + more]


def _histogram_line(observable: Observable, normalised: bool) -> str:
    bins = _count(observable.binning.size, "bin")
    return f"{observable.path}: {bins}{', normalised' if normalised else ''}"


def _variation_lines(couplings: Couplings) -> list[str]:
    shower = couplings.shower
    free = sum(variation.is_free_form for variation in couplings.variations.values())
    lines = [
        f"nominal: {stated(couplings.parameters, couplings.nominal)} "
        f"({_count(shower.loops, 'loop')}, CMW {'on' if shower.cmw else 'off'})",
        _count(len(couplings.variations), "variation") + (f", {free} free-form" if free else ""),
    ]
    if not couplings.variations:
        return lines
    accepted = Inputs(couplings).accepted
    for name, parameter in couplings.parameters.items():
        ranges = "not varied"
        if parameter.is_varied:
            ends = *parameter.trained, *accepted[name]
            ranges = "trained from {:g} to {:g}, refused outside {:.3g} to {:.3g}".format(*ends)
        called = f"; its name is {name}" if name != parameter.label else ""
        lines.append(f"  {parameter.label}: {ranges}{called}")
    for point in 0, len(couplings.mu2) // 2, -1:
        q_acc = couplings.q_acc[:, point]
        lines.append(
            f"  q_acc at mu^2 = {couplings.mu2[point]:.5g} GeV^2: "
            f"{q_acc.min(initial=1):.3f} to {q_acc.max(initial=1):.3f}"
        )
    return lines
