"""Run the cross-validations and closure tests that a set of runs allows."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from nnrw.base.errors import NnrwError
from nnrw.base.lists import as_list
from nnrw.base.strings import Strings, as_strings
from nnrw.ratios.ratios import Ratios
from nnrw.runs.run import Run
from nnrw.runs.run_folder import Runs, read_runs
from nnrw.training.memory import check_default_memory, run_bytes
from nnrw.training.options import TrainingOptions
from nnrw.training.provenance import training_notes
from nnrw.validation.checks import Check, Truths
from nnrw.validation.cross_validation import fold_models
from nnrw.validation.folds import Fold, Folds
from nnrw.validation.halves import HALVINGS, check_halves, halves
from nnrw.validation.modes import MAX_LEFT_OUT, MODES, OMIT, TOLERANCE
from nnrw.validation.results import Validation
from nnrw.validation.roles import Roles

PASSES = 5
"""Random omissions, each of which trains a whole model."""


def validate(
    runs: Runs,
    *,
    modes: Strings = (),
    controls: Strings = (),
    closure: Runs = (),
    omit: int = OMIT,
    tolerance: float = TOLERANCE,
    select: Strings = (),
    **options: Any,
) -> Validation:
    """Measure held-out accuracy and the band's coverage. `options` are `nnrw.train`'s.

    By default every mode runs that the input allows. If the first run has on-the-fly variations, a
    run without any that moves no plain parameter is a closure test. All others are trained on.
    `controls` names variations, and `closure` gives runs, that no model is trained on.
    """
    modes, controls, select = map(as_strings, (modes, controls, select))
    for mode in set(modes) - set(MODES):
        raise NnrwError(f"the modes are {', '.join(MODES)}, not {mode!r}")
    if not 0 < tolerance < 1:
        raise NnrwError(f"the tolerance is a share, such as 0.01 for 1%, not {tolerance:g}")
    if omit < 1:
        raise NnrwError(f"the number of variations to omit must be 1 or more, not {omit}")
    if not (runs := as_list(runs)):
        raise NnrwError("give at least one run")
    training = TrainingOptions(**options)
    with _each_note_once() as notes:
        roles = Roles(read_runs(runs, select), read_runs(closure, select), controls)
        ratios, folds = roles.training, Folds.of(roles.training)
        _check_memory(ratios, training.replicas)
        truths = Truths(roles.everything, folds.extremes)
        hidden = _hidden(roles, folds, modes or list(MODES), omit, training.seed)
        # Before training, which can take minutes. Only a split is not known to be possible yet.
        _refuse_modes(ratios, [mode for mode in modes if mode in hidden and not hidden[mode]])
        most = 1 if training.recipe == "paper" else HALVINGS
        pairs = halves(ratios.runs[0], not isinstance(runs[0], Run), select, training.seed, most)
        splits = "split" in (modes or MODES) and any(not one.run for one in ratios.sources.values())

        models = fold_models(ratios, [[], *hidden["leave-one-out"], *hidden["omission"]], training)
        model = next(models)
        parts = {
            "leave-one-out": [truths.check(next(models), fold) for fold in hidden["leave-one-out"]]
        }
        thinned = list(islice(models, len(hidden["omission"]) + 1))
        parts["omission"] = list(map(truths.check, thinned, hidden["omission"]))
        for mode in "controls", "closure":
            parts[mode] = [truths.check(model, fold) for fold in hidden[mode]]
        parts["split"] = [
            check_halves(truths, ratios, pair, turn, training)
            for turn, pair in enumerate(pairs if splits else ())
        ]
        checks = {mode: Check.joined(parts[mode]) for mode in MODES if parts[mode]}
        wanted = modes or ([] if checks else MODES)
        _refuse_modes(ratios, [mode for mode in wanted if mode not in checks])
        of_model = training_notes(model.bins, model.couplings, model.provenance)
        for note in [*of_model, *_untested(folds)]:
            logging.getLogger("nnrw").warning("%s", note)
    return Validation(checks, model, thinned, roles.everything, training, tolerance, notes)


def _refuse_modes(ratios: Ratios, missing: Sequence[str]) -> None:
    if missing:
        needs = "; ".join(f"{mode} needs {MODES[mode].needs}" for mode in missing)
        raise NnrwError(f"{ratios.runs[0].name}: can't be validated this way: {needs}")


def _check_memory(ratios: Ratios, replicas: int) -> None:
    """Count the full and the thinned models, two in training, the run's halves and the checks."""
    checks = 40 * sum(bins.ratio.nbytes for bins in ratios.histograms.values())
    if ratios.histograms:  # else training names the cause
        check_default_memory(ratios, replicas, PASSES + 3, 2 * run_bytes(ratios) + checks)


def _hidden(
    roles: Roles, folds: Folds, modes: Sequence[str], omit: int, seed: int
) -> dict[str, list[Fold]]:
    """Return what each mode hides from each of its models."""
    affordable = len(folds.groups) * len(folds.couplings.variations) ** 3 <= MAX_LEFT_OUT**4
    hidden: dict[str, list[Fold]] = {
        "leave-one-out": folds.leave_one_out() if affordable else [],
        "omission": list(dict.fromkeys(folds.random_omissions(omit, PASSES, seed))),
        "controls": [roles.controls],
        "closure": [roles.closure],
    }
    return {
        mode: list(filter(None, some)) if mode in modes else [] for mode, some in hidden.items()
    }


def _untested(folds: Folds) -> Iterator[str]:
    for group in folds.groups:
        for key in folds.unlearnt(group):
            yield (
                f"{folds.couplings.parameters[key].label} can't be cross-validated, because only "
                f"{group[0]} varies it; add a run at another value"
            )


@contextmanager
def _each_note_once() -> Iterator[list[str]]:
    """Collect the notes for the report, and hold back those that each half of a run repeats."""
    notes: list[str] = []

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in notes
        notes.extend([record.getMessage()] * new)
        return new

    logging.getLogger("nnrw").addFilter(is_new)
    try:
        yield notes
    finally:
        logging.getLogger("nnrw").removeFilter(is_new)
