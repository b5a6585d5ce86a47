"""The user's settings file: how the shower was set up, and what free labels mean."""

import difflib
import json
import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.base.yaml_file import read_yaml
from nnrw.existing.generators import GENERATORS, MAY_BE_ZERO, Question
from nnrw.existing.plan import Point, squared
from nnrw.inputs.couplings import Couplings, Shower
from nnrw.inputs.run_setup import Level, RunSetup
from nnrw.inputs.running import coupling

MADE_BY = " (nnrw init)"
POINTS = 60
ROLES = ("alphas_mz", "scale", "mu_factor")

_SECTIONS = ("generator", "level", "nominal", "variations", "runs", "parameters")


class Settings:
    """A settings file, or the lack of one. Keys may be in any letter case."""

    def __init__(self, path: PathLike | None) -> None:
        self._path = path
        self._content: dict[str, Any] = {}
        for key, value in (read_yaml(path) if path else {}).items():
            if (folded := str(key).strip().casefold()) in self._content:
                raise self.error(f"{key} is given twice")
            self._content[folded] = value
        self.generator = ""

    def error(self, cause: str) -> NnrwError:
        """Return an error that names the file."""
        return NnrwError(f"{self._path}: {cause}" if self._path else cause)

    def choose_generator(self, apparent: str | None) -> None:
        """Take the generator from the file, or else from the spelling of names."""
        stated = "".join(str(self._content.get("generator") or "").casefold().split())
        self.generator = stated or apparent or ""
        if self.generator not in GENERATORS:
            where = "this file" if self._path else "a YAML file, and pass it with --settings"
            raise self.error(
                f"which generator made these files? Write `generator: NAME` in {where}; "
                f"NAME is one of {', '.join(GENERATORS)}"
            )
        questions = GENERATORS[self.generator].questions.values()
        known = {key.casefold(): key for key in (*_SECTIONS, *(q.key for q in questions))}
        for key in self._content:
            if key not in known:
                close = difflib.get_close_matches(key, known, n=1)
                raise self.error(
                    f"{key} is not a setting for {self.generator}"
                    + (f"; did you mean {known[close[0]]}?" if close else "")
                )

    @property
    def nominal(self) -> str | None:
        """The nominal's weight name, if it is stated."""
        return None if self._content.get("nominal") is None else str(self._content["nominal"])

    def setup(self, recorded: RunSetup) -> RunSetup:
        """Complete the set-up that the files record, which the settings must not contradict."""
        level = self._content.get("level")
        if level not in (None, *get_args(Level)):
            raise self.error(f"level must be {' or '.join(get_args(Level))}")
        label = None if self.generator == "other" else GENERATORS[self.generator].label
        stated = RunSetup(generator=label, level=level)
        for name, mine, theirs in stated.differences(recorded):
            raise self.error(f"{name} is {mine} here, but the files record {theirs}")
        answers = self.answers(optional=GENERATORS[self.generator].questions)
        # For hadron beams, `energy` is only a bound on the shower's scales.
        energy = answers["energy"] if answers.get("lepton_beams", True) else None
        return recorded.completed_by(replace(stated, energy=energy))

    def section(self, name: str) -> dict[str, Any]:
        """Return `variations`, `runs` or `parameters`."""
        content = self._content.get(name) or {}
        if not isinstance(content, dict):
            raise self.error(f"{name} should hold indented `key: value` lines")
        return {str(key): value for key, value in content.items()}

    def check_against(
        self, fixed: Mapping[str, float], scanned: Collection[str], source: PathLike
    ) -> None:
        """Refuse a setting that another file, whose keys are in lower case, contradicts."""
        for question in GENERATORS[self.generator].questions.values():
            key = question.key.casefold()
            stated = None if key in scanned else self._content.get(key)
            if stated is not None and fixed.get(key, stated) != stated:
                raise self.error(f"{question.key} is {fixed[key]:g} in {source}")

    def point(self, place: str, entry: Any) -> Point:
        """Read an entry such as `{alphas_mz: 0.12, mu_factor: 2}`."""
        if not isinstance(entry, dict) or set(entry) - set(ROLES) or set(ROLES[1:]) <= set(entry):
            raise self.error(
                f"{place} should be like {{alphas_mz: 0.12}}, {{mu_factor: 2}} for a factor on mu, "
                "or {scale: 4} for one on mu^2"
            )
        values = {key: self._number(f"{place}: {key}", value) for key, value in entry.items()}
        scale = squared(values["mu_factor"]) if "mu_factor" in values else values.get("scale")
        return Point(values.get("alphas_mz"), scale)

    def answers(self, optional: Collection[str], more: Sequence[str] = ()) -> dict[str, Any]:
        """Return the settings by role, or ask for all that are missing, followed by `more`."""
        questions = GENERATORS[self.generator].questions
        given = {
            role: self._answer(role, question, value)
            for role, question in questions.items()
            if (value := self._content.get(question.key.casefold())) is not None
        }
        missing = [q for role, q in questions.items() if role not in {*given, *optional}]
        if not missing:
            return given
        lines = [
            f"{q.key}: {json.dumps(q.default)}" + (f"  # {q.hint}" if q.hint else "")
            for q in missing
        ]
        if "level" not in self._content:
            lines.append("# level: hadron  # or parton; lets `fit` check the model against data")
        if self._path:
            action = "Add these lines"
        else:
            action = "Save these lines as a YAML file to pass with --settings"
            lines.insert(0, f"generator: {self.generator}")
        raise self.error(
            "YODA files don't record how the shower was set up, and that changes the answer.\n"
            f"{action}. They show the usual values: check each against your run.\n\n"
            + "\n".join([*lines, *more])
        )

    def _answer(self, role: str, question: Question, value: Any) -> Any:
        if isinstance(question.default, bool):
            if value not in (True, False):
                raise self.error(f"{question.key} must be true or false (or on or off)")
            return bool(value)
        if isinstance(question.default, list):
            if not isinstance(value, list):
                raise self.error(f"{question.key} must be a list like {question.default}")
            return tuple(self._number(question.key, item) for item in value)
        if question.choices:
            if value not in question.choices:
                raise self.error(f"{question.key} must be one of {question.choices}")
            return int(value)
        return self._number(question.key, value, zero=role in MAY_BE_ZERO)

    def _number(self, place: str, value: Any, zero: bool = False) -> float:
        if isinstance(value, str):
            with suppress(ValueError):
                value = float(value)
        if type(value) not in (int, float) or not (0 < value < math.inf or (zero and value == 0)):
            shown = repr(value) if isinstance(value, str | float | int) else "that"
            raise self.error(f"{place} must be a positive number with a decimal point, not {shown}")
        return float(value)

    def couplings(self, shower: Shower, energy: float, alphas_mz: float, scale: float) -> Couplings:
        """Return the couplings of a run at one point, with no variations."""
        if energy**2 <= 4 * shower.cutoff_mu2:
            raise self.error(f"energy is {energy:g} GeV, and must be well above the cutoff")
        mu2 = np.geomspace(shower.cutoff_mu2, energy**2, POINTS)
        try:
            values = coupling(shower, mu2, alphas_mz, scale)
        except NnrwError as error:
            raise self.error(str(error)) from None
        label = GENERATORS[self.generator].label + MADE_BY
        return Couplings(label, mu2, shower, alphas_mz, scale, values, {})
