"""A run's set-up: what must agree for events to belong together."""

import dataclasses
import math
import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from nnrw.base.errors import NnrwError

Level = Literal["parton", "hadron"]

ENERGY_TOLERANCE = 1e-3
"""Relative. Energies come from beam momenta too, which leave out the beams' masses."""
MAX_NAMED = 3
"""The differences that one refusal lists."""


def _same_version(one: str, other: str) -> bool:
    return all(a == b for a, b in zip(one.split("."), other.split("."), strict=False))


_AGREE: dict[str, Callable[[Any, Any], bool]] = {
    "generator": _same_version,
    "beams": operator.eq,
    "energy": partial(math.isclose, rel_tol=ENERGY_TOLERANCE),
    "level": operator.eq,
}


@dataclass(frozen=True)
class RunSetup:
    """Everything about a run but its parameters, variations, seeds and size. None is unknown."""

    generator: str | None = None
    """With as much of its version as is known."""
    beams: tuple[int, ...] | None = None
    """PDG IDs, in increasing order."""
    energy: float | None = None
    """The centre-of-mass energy in GeV."""
    level: Level | None = None
    settings: Mapping[str, str] | None = None
    """The process and all else, one spelling for each value. A setting left out is at default."""
    defaults: Mapping[str, str] = field(default_factory=dict)
    """The settings that the run spelled out at their default, which another run may leave out."""

    def differences(self, other: "RunSetup") -> Iterator[tuple[str, str, str]]:
        """Yield the name and both values of all that is known to differ."""
        for name, agree in _AGREE.items():
            mine, theirs = getattr(self, name), getattr(other, name)
            if mine and theirs and not agree(mine, theirs):
                form = "{:g} GeV" if name == "energy" else "{}"
                yield name, form.format(mine), form.format(theirs)
        if self.settings is not None and other.settings is not None:
            defaults = {**other.defaults, **self.defaults}
            for name in sorted({*self.settings, *other.settings}):
                default = defaults.get(name, "the default")
                mine, theirs = self.settings.get(name, default), other.settings.get(name, default)
                if mine != theirs:
                    yield name, mine, theirs

    def completed_by(self, other: "RunSetup") -> "RunSetup":
        """Return this set-up, with what it does not know taken from the other."""
        known = {name: value for name, value in vars(self).items() if value is not None}
        known["defaults"] = {**other.defaults, **self.defaults}
        return dataclasses.replace(other, **known)

    def without(self, parameters: Collection[str]) -> "RunSetup":
        """Return the set-up that is left when these settings are parameters."""

        def rest(settings: Mapping[str, str]) -> dict[str, str]:
            return {name: value for name, value in settings.items() if name not in parameters}

        settings = None if self.settings is None else rest(self.settings)
        return dataclasses.replace(self, settings=settings, defaults=rest(self.defaults))

    def __str__(self) -> str:
        energy = f"{self.energy:g} GeV" if self.energy else "unknown energy"
        return f"{energy}, {self.level or 'unknown'} level"


class SetupLedger:
    """Holds runs or jobs to one set-up, also where each of them knows only a part of it."""

    def __init__(self) -> None:
        self.setup = RunSetup()
        """All that they know between them."""
        self._seen: list[tuple[str, RunSetup]] = []

    def admit(self, name: str, setup: RunSetup) -> None:
        """Refuse a set-up that differs from an earlier one."""
        if any(setup == earlier for _, earlier in self._seen):
            return
        for other, earlier in self._seen:
            if found := list(setup.differences(earlier)):
                named = [f"{what} is {mine}, not {theirs}" for what, mine, theirs in found]
                more = [f"{len(named) - MAX_NAMED} more"] if len(named) > MAX_NAMED else []
                raise NnrwError(
                    f"{name}: has another set-up than {other} "
                    f"({'; '.join(named[:MAX_NAMED] + more)}), so their events can't be combined"
                )
        self._seen.append((name, setup))
        self.setup = self.setup.completed_by(setup)
