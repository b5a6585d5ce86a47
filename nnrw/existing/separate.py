"""Separate runs: one file per variation, or a Professor-style scan with `params.dat`."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.base.table import read_lines
from nnrw.existing.generators import FOR_SOME_NAMES, FOR_WEIGHTS, GENERATORS, shower_of
from nnrw.existing.plan import Folder, Plan, Point, describe
from nnrw.existing.settings import ROLES, Settings
from nnrw.inputs.running.pythia import lowest_cutoff
from nnrw.runs.run_folder import NOMINAL_FOLDER

PARAMETERS_NAME = "params.dat"

_LINE = re.compile(r"(\S+?)(?:\s*=\s*|\s+)(\S+)")


def listed_points(files: Sequence[Path], settings: Settings) -> dict[Path, Point]:
    """Return each file's point from `runs`, whose keys are file names or patterns."""
    runs = settings.section("runs")
    settings.choose_generator(None)
    matches = {file: [key for key in runs if key and file.match(key)] for file in files}
    for file, keys in matches.items():
        if len(keys) != 1:
            raise settings.error(f"runs: {len(keys) or 'no'} entries match {file}, and one must")
    for key in runs.keys() - {keys[0] for keys in matches.values()}:
        raise settings.error(f"runs: {key} matches none of the files")
    return {file: settings.point(f"runs: {key}", runs[key]) for file, (key,) in matches.items()}


def scanned_points(files: Sequence[Path], settings: Settings) -> dict[Path, Point]:
    """Return each file's point from the `params.dat` beside it."""
    tables = {file: read_parameters(file.with_name(PARAMETERS_NAME)) for file in files}
    first = tables[files[0]]
    for file, table in tables.items():
        for name in table.keys() ^ first.keys():
            raise NnrwError(
                f"{file.with_name(PARAMETERS_NAME)}: differs from "
                f"{files[0].with_name(PARAMETERS_NAME)} in whether it sets {name}"
            )
    settings.choose_generator("pythia8" if any("timeshower:" in name for name in first) else None)
    questions = GENERATORS[settings.generator].questions
    roles = {questions[role].key.casefold(): role for role in ("alphas_mz", "scale")}
    for name, role in settings.section("parameters").items():
        if role not in ROLES or name.casefold() not in first:
            raise settings.error(
                f"parameters: {name} must be in {PARAMETERS_NAME}, and be one of {', '.join(ROLES)}"
            )
        roles[name.casefold()] = role
    used = {name: role for name, role in roles.items() if name in first}
    if len({role == "alphas_mz" for role in used.values()}) < len(used):
        raise settings.error(f"parameters: {' and '.join(used)} must be one alphaS and one scale")
    for name in first.keys() - used.keys():
        if len({table[name] for table in tables.values()}) > 1:
            raise NnrwError(
                f"{files[0].with_name(PARAMETERS_NAME)}: the scan varies {name}, and nnrw models "
                "only the coupling; if it is alphaS(mZ) or a scale factor, say so in the settings "
                f"file, as in `parameters: {{{name}: alphas_mz}}` (or mu_factor, or scale for mu^2)"
            )
    settings.check_against(first, used, files[0].with_name(PARAMETERS_NAME))
    return {
        file: settings.point(
            str(file.with_name(PARAMETERS_NAME)), {role: table[name] for name, role in used.items()}
        )
        for file, table in tables.items()
    }


def read_parameters(path: Path) -> dict[str, float]:
    """Return the values in a `params.dat`, by lower-case name."""
    values: dict[str, float] = {}
    for number, line in enumerate(read_lines(path), start=1):
        if not (text := line.partition("#")[0].strip()):
            continue
        try:
            name, value = _LINE.findall(text)[0] if _LINE.fullmatch(text) else ("", "")
            if name.casefold() in values or not math.isfinite(float(value)):
                raise ValueError
        except ValueError:
            raise NnrwError(
                f"{path}: line {number} should hold a new parameter's name and a number with a "
                f"decimal point, not {text[:60]!r}"
            ) from None
        values[name.casefold()] = float(value)
    return values


def plan_separate(points: Mapping[Path, Point], settings: Settings) -> Plan:
    """Make a run of each point. Files at the same point are its jobs."""
    everywhere = [
        role for role in ROLES[:2] if all(getattr(point, role) for point in points.values())
    ]
    answers = settings.answers([*FOR_WEIGHTS, *FOR_SOME_NAMES, *everywhere])
    answers = {role: value for role, value in answers.items() if role not in FOR_WEIGHTS}
    shower = shower_of(settings.generator, answers)
    runs: dict[tuple[float, float], list[Path]] = {}
    for file, point in points.items():
        key = (point.alphas_mz or answers["alphas_mz"], point.scale or answers["scale"])
        runs.setdefault(key, []).append(file)
    if len(runs) < 2:
        raise settings.error("all these files are at the same alphaS(mZ) and scale")

    nominal = _nearest(sorted(runs), answers.get("alphas_mz"), answers.get("scale"))
    folders, meanings = {}, []
    for key in sorted(runs, key=lambda key: (key != nominal, key)):
        couplings = settings.couplings(shower, answers["energy"], *key)
        name = NOMINAL_FOLDER if key == nominal else "a{!r}_s{!r}".format(*key)
        folders[name] = Folder(replace(couplings, nominal_weight=settings.nominal or ""), runs[key])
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
    """Return the run nearest to the stated nominal, or to the middle of the scan."""
    logs = np.log(keys)
    target = [
        math.log(stated) if stated else middle
        for stated, middle in zip((alphas_mz, scale), logs.mean(axis=0), strict=True)
    ]
    distance = ((logs - target) / (np.ptp(logs, axis=0) + 1e-9)) ** 2
    return keys[int(distance.sum(axis=1).argmin())]
