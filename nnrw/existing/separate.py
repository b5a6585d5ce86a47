"""Separate runs: files that each hold one coupling."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnrw.existing.generators import FOR_SOME_NAMES, FOR_WEIGHTS, GENERATORS, shower_of
from nnrw.existing.nominal import plain_couplings
from nnrw.existing.plan import Plan, PlannedFolder, StatedCoupling, describe
from nnrw.existing.settings import Settings
from nnrw.inputs.couplings import ALPHAS, SCALE
from nnrw.inputs.running.pythia import lowest_cutoff
from nnrw.runs.run_folder import NOMINAL_FOLDER


def listed_couplings(files: Sequence[Path], settings: Settings) -> dict[Path, StatedCoupling]:
    """Return each file's coupling from `runs`, whose keys are file names or patterns."""
    runs = settings.section("runs")
    settings.choose_generator(None)
    matches = {file: [key for key in runs if key and file.match(key)] for file in files}
    for file, keys in matches.items():
        if len(keys) != 1:
            raise settings.error(f"runs: {len(keys) or 'no'} entries match {file}, and one must")
    for key in runs.keys() - {keys[0] for keys in matches.values()}:
        raise settings.error(f"runs: {key} matches none of the files")
    return {file: settings.coupling(f"runs: {key}", runs[key]) for file, (key,) in matches.items()}


def plan_separate(stated: Mapping[Path, StatedCoupling], settings: Settings) -> Plan:
    """Make a run of each coupling. Files with the same one are its jobs."""
    everywhere = [
        role
        for role in (ALPHAS.key, SCALE.key)
        if all(getattr(own, role) for own in stated.values())
    ]
    answers = settings.answers([*FOR_WEIGHTS, *FOR_SOME_NAMES, *everywhere])
    answers = {role: value for role, value in answers.items() if role not in FOR_WEIGHTS}
    shower = shower_of(settings.generator, answers)
    runs: dict[tuple[float, float], list[Path]] = {}
    for file, own in stated.items():
        key = (own.alphas_mz or answers[ALPHAS.key], own.scale or answers[SCALE.key])
        runs.setdefault(key, []).append(file)
    if len(runs) < 2:
        raise settings.error(f"all these files are at the same {ALPHAS.label} and {SCALE.label}")

    nominal = _nearest(sorted(runs), answers.get(ALPHAS.key), answers.get(SCALE.key))
    folders, meanings = {}, []
    for key in sorted(runs, key=lambda key: (key != nominal, key)):
        couplings = plain_couplings(settings, shower, answers["energy"], *key)
        name = NOMINAL_FOLDER if key == nominal else "a{!r}_s{!r}".format(*key)
        folders[name] = PlannedFolder(
            replace(couplings, nominal_weight=settings.nominal or ""), runs[key]
        )
        meaning = ("nominal: " if key == nominal else "") + describe(*key)
        meanings += [(str(file), meaning) for file in runs[key]]
    if settings.generator == "pythia8" and (
        raised := sum(lowest_cutoff(shower, *key) > shower.cutoff_mu2 for key in runs)
    ):
        logging.getLogger("nnrw").warning(
            "Pythia raised TimeShower:pTmin in %d of these runs, and the model will follow it",
            raised,
        )
    title = f"{GENERATORS[settings.generator].label}: {len(runs)} separate runs"
    return Plan(folders, title, meanings)


def _nearest(
    keys: Sequence[tuple[float, float]], alphas_mz: float | None, scale: float | None
) -> tuple[float, float]:
    """Return the run nearest to the stated nominal, or to the scan's geometric mean."""
    logs = np.log(keys)
    target = [
        math.log(stated) if stated else middle
        for stated, middle in zip((alphas_mz, scale), logs.mean(axis=0), strict=True)
    ]
    distance = ((logs - target) / (np.ptp(logs, axis=0) + 1e-9)) ** 2
    return keys[int(distance.sum(axis=1).argmin())]
