"""The collision energy and the level, which a model and its data must share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from nnrw.base.errors import NnrwError
from nnrw.fitting.reference_data import Measurement
from nnrw.inputs.run_setup import ENERGY_TOLERANCE, Level, RunSetup

QUOTED_ENERGY_TOLERANCE = 0.01
"""Relative. A measurement quotes a rounded mean, such as 189 GeV for 188.6."""


@dataclass(frozen=True)
class Conditions:
    """Of the model and of the data, each with an energy and a level where those are known."""

    model: RunSetup
    data: RunSetup

    def __str__(self) -> str:
        return f"model: {self.model}; data: {self.data}"

    def to_mapping(self) -> dict[str, dict[str, float | str | None]]:
        return {side: {"energy": s.energy, "level": s.level} for side, s in vars(self).items()}


def checked_conditions(
    model: RunSetup, data: Sequence[Measurement], data_level: Level | None
) -> Conditions:
    """Refuse data that is known to differ from the model. `data_level` overrules the files."""
    if data_level not in (None, *get_args(Level)):
        raise NnrwError(f"the data's level is {' or '.join(get_args(Level))}, not {data_level!r}")
    energies, levels = set(), set()
    for one in data:
        name, level = f"{one.origin}: {one.observable.path}", data_level or one.level
        tolerance = QUOTED_ENERGY_TOLERANCE if one.is_measured else ENERGY_TOLERANCE
        fitting = list(one.energies)
        if model.energy and fitting:
            fitting = [e for e in fitting if math.isclose(e, model.energy, rel_tol=tolerance)]
            if not fitting:
                listed = ", ".join(f"{energy:g}" for energy in one.energies)
                raise NnrwError(
                    f"{name}: is at {listed} GeV, and the model at {model.energy:g} GeV; "
                    "train on a run at the data's energy, or leave it out with --select"
                )
        if level and model.level and level != model.level:
            raise NnrwError(
                f"{name}: is at {level} level, and the model at {model.level} level; train on a "
                f"run at {level} level, or, if you have corrected the data to {model.level} level, "
                f"say so with --data-level {model.level} (data_level={model.level!r})"
            )
        energies.add(fitting[0] if len(fitting) == 1 else None)
        levels.add(level)
    energy = energies.pop() if len(energies) == 1 else None
    level = levels.pop() if len(levels) == 1 else None
    return Conditions(model, RunSetup(energy=energy, level=level))
