"""The user's settings file: how the shower was set up, and what free labels mean."""

import difflib
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, get_args

import msgspec

from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.base.schema import Positive, Section, checked
from nnrw.base.yaml_file import read_yaml
from nnrw.existing.generators import GENERATORS, Question
from nnrw.existing.plan import StatedCoupling, squared
from nnrw.inputs.couplings import ALPHAS, SCALE
from nnrw.inputs.run_setup import Level, RunSetup

MU_FACTOR = "mu_factor"
ROLES = (ALPHAS.key, SCALE.key, MU_FACTOR)
"""What an entry can state."""

_SECTIONS = ("generator", "level", "nominal", "variations", "runs", "parameters")
_ENTRY_HINT = (
    "an entry should be like {alphas_mz: 0.12}, {mu_factor: 2} for a factor on mu, "
    "or {scale: 4} for one on mu^2"
)
_Entry = msgspec.defstruct("_Entry", [(role, Positive, 0.0) for role in ROLES], bases=(Section,))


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

    @contextmanager
    def blamed(self, place: str = "") -> Iterator[None]:
        """Put the file's name, and a place in it, before any error."""
        try:
            yield
        except NnrwError as error:
            raise self.error(f"{place}: {error}" if place else str(error)) from None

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
        with self.blamed():
            return checked(self._content.get(name) or {}, dict[str, Any], name)

    def check_against(
        self, fixed: Mapping[str, float], scanned: Collection[str], source: PathLike
    ) -> None:
        """Refuse a setting that another file, whose keys are in lower case, contradicts."""
        for question in GENERATORS[self.generator].questions.values():
            key = question.key.casefold()
            stated = None if key in scanned else self._content.get(key)
            if stated is not None and fixed.get(key, stated) != stated:
                raise self.error(f"{question.key} is {fixed[key]:g} in {source}")

    def coupling(self, place: str, entry: Any) -> StatedCoupling:
        """Read an entry such as `{alphas_mz: 0.12, mu_factor: 2}`."""
        try:
            alphas_mz, scale, mu = msgspec.structs.astuple(_as_typed(entry, _Entry, place))
            if scale and mu:
                raise NnrwError(f"{place} has both {SCALE.key} and {MU_FACTOR}")
        except NnrwError as error:
            raise self.error(f"{error}; {_ENTRY_HINT}") from None
        scale = squared(mu) if mu else scale
        with self.blamed(place):
            return StatedCoupling(
                ALPHAS.checked(alphas_mz) if alphas_mz else None,
                SCALE.checked(scale) if mu or scale else None,
            )

    def answers(self, optional: Collection[str], more: Sequence[str] = ()) -> dict[str, Any]:
        """Return the settings by role, or ask for all that are missing, followed by `more`."""
        questions = GENERATORS[self.generator].questions
        with self.blamed():
            given = {
                role: _answer(question, value)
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


def _answer(question: Question, value: Any) -> Any:
    if question.choices:
        if value not in question.choices:
            raise NnrwError(f"{question.key} must be one of {question.choices}")
        return int(value)
    if question.kind is bool and value in (0, 1):  # as generators' cards spell a switch
        return bool(value)
    return _as_typed(value, question.kind, question.key)


def _as_typed(value: Any, kind: Any, place: str) -> Any:
    """Check a value, or a list or mapping of values, in which numbers may be in quotes."""
    if isinstance(value, dict):
        return checked({key: _unquoted(item, place) for key, item in value.items()}, kind, place)
    if isinstance(value, list):
        return checked([_unquoted(item, place) for item in value], kind, place)
    return checked(_unquoted(value, place), kind, place)


def _unquoted(value: Any, place: str) -> Any:
    if isinstance(value, str):
        if re.fullmatch(r"\d+,\d+", value):
            raise NnrwError(f"{place} must be a number with a decimal point, not {value!r}")
        with suppress(ValueError):
            return float(value)
    return value
