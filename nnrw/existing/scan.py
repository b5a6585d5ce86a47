"""A Professor-style scan: a folder for each run, with its `params.dat`."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from nnrw.base.errors import NnrwError
from nnrw.base.table import read_lines
from nnrw.existing.generators import GENERATORS
from nnrw.existing.plan import StatedCoupling
from nnrw.existing.settings import ROLES, Settings
from nnrw.inputs.couplings import ALPHAS, SCALE

PARAMS_DAT = "params.dat"

_LINE = re.compile(r"(\S+?)(?:\s*=\s*|\s+)(\S+)")


def scanned_couplings(files: Sequence[Path], settings: Settings) -> dict[Path, StatedCoupling]:
    """Return each file's coupling from the `params.dat` beside it."""
    tables = {file: read_params_dat(file.with_name(PARAMS_DAT)) for file in files}
    first = tables[files[0]]
    for file, table in tables.items():
        for name in table.keys() ^ first.keys():
            raise NnrwError(
                f"{file.with_name(PARAMS_DAT)}: differs from "
                f"{files[0].with_name(PARAMS_DAT)} in whether it sets {name}"
            )
    settings.choose_generator("pythia8" if any("timeshower:" in name for name in first) else None)
    questions = GENERATORS[settings.generator].questions
    roles = {questions[role].key.casefold(): role for role in (ALPHAS.key, SCALE.key)}
    for name, role in settings.section("parameters").items():
        if role not in ROLES or name.casefold() not in first:
            raise settings.error(
                f"parameters: {name} must be in {PARAMS_DAT}, and be one of {', '.join(ROLES)}"
            )
        roles[name.casefold()] = role
    used = {name: role for name, role in roles.items() if name in first}
    if len({role == ALPHAS.key for role in used.values()}) < len(used):
        raise settings.error(f"parameters: {' and '.join(used)} must be one alphaS and one scale")
    for name in first.keys() - used.keys():
        if len({table[name] for table in tables.values()}) > 1:
            raise NnrwError(
                f"{files[0].with_name(PARAMS_DAT)}: the scan varies {name}, and nnrw models "
                "only the coupling; if it is alphaS(mZ) or a scale factor, say so in the settings "
                f"file, as in `parameters: {{{name}: alphas_mz}}` (or mu_factor, or scale for mu^2)"
            )
    settings.check_against(first, used, files[0].with_name(PARAMS_DAT))
    return {
        file: settings.coupling(
            str(file.with_name(PARAMS_DAT)), {role: table[name] for name, role in used.items()}
        )
        for file, table in tables.items()
    }


def read_params_dat(path: Path) -> dict[str, float]:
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
