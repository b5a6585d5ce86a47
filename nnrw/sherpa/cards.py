"""Sherpa 3's YAML cards and Sherpa 2.2's Run.dat, behind one way of editing them."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import yaml

from nnrw.base.bundled import bundled
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.base.schema import checked
from nnrw.runs.sherpa_card import CARD_NAMES, dat_statements, yaml_content

BUNDLED = (
    "thrust",
    "thrust-paper",
    "thrust-hadrons",
    "thrust-merged",
    "thrust-nlo",
    "thrust-meps-hadrons",
)
LISTED = "NNRW_VARIATIONS"
"""The card setting that lists the variations which the hook makes, and Sherpa knows nothing of."""

_FORMER_SETS = re.compile(r"NNRW_(?:CURVES/\d+|ALPHAS/(\d+))")
"""LHAPDF sets that carried the first release's variations, and are on copies of its cards."""
_SHERPAS_LISTS = tuple(
    f"{kind}VARIATIONS" for kind in ("", "SCALE_", "PDF_", "QCUT_", "ASSOCIATED_CONTRIBUTIONS_")
)


class Card(ABC):
    """A card. Shower settings go by their Sherpa 3 names, without `CSS_`."""

    file_name: str
    _NO_INTEGRATION: ClassVar[dict[str, object]]
    _FOR_OWN_VARIATIONS: ClassVar[tuple[str, ...]]
    """Switches that Sherpa's own variations need in order to reach the shower."""

    @abstractmethod
    def get(self, key: str, shower: bool = False) -> Any:
        """Return a setting, or None."""

    @abstractmethod
    def set(self, key: str, value: object, shower: bool = False) -> None:
        """Change a setting. None removes it."""

    @abstractmethod
    def get_list(self, key: str) -> list[Any]:
        """Return a setting as a list."""

    @abstractmethod
    def add_hooks(self, hooks: Sequence[str]) -> None:
        """Add user hooks after the card's own."""

    @abstractmethod
    def analyses(self) -> list[str]:
        """Return the analyses that the card asks of Sherpa's own Rivet interface."""

    @abstractmethod
    def text(self) -> str:
        """Return the card without comments."""

    def add_variations(self, entries: Sequence[str]) -> None:
        """Add the entries that the card does not list yet."""
        self.set(LISTED, _extended(self.get_list(LISTED), entries))
        if any(map(self.get, _SHERPAS_LISTS)):
            for key in self._FOR_OWN_VARIATIONS:
                self.set(key, 1)

    def remove_variations(self) -> None:
        switches = *YamlCard._FOR_OWN_VARIATIONS, *DatCard._FOR_OWN_VARIATIONS
        for key in (*_SHERPAS_LISTS, LISTED, *switches):
            self.set(key, None)

    def replace_former_sets(self, design: Sequence[str]) -> None:
        """Turn the first release's values of alphaS into entries, and its curves into `design`."""
        for key in _SHERPAS_LISTS:
            former = [
                (item, found)
                for item in self.get_list(key)
                if (found := _FORMER_SETS.search(str(item)))
            ]
            for item, found in former:
                self.set(key, [other for other in self.get_list(key) if other != item] or None)
                scale = str(item).partition(",")[0] if isinstance(self, DatCard) else 1
                point = found[1] and [f"alphas:{int(found[1]) / 1e4:g},scale:{scale}"]
                self.add_variations(point or design)

    def fixed_scale(self) -> str | None:
        """Return a formula for the matrix element's scales that does not use Sherpa's own muR."""
        formulas = re.findall(r"\b(?:SCALES|Scales): '?([^\s{']*\{[^'\n]*\})", self.text())
        return next((formula for formula in formulas if "MU_R2" not in formula), None)

    def without_integration(self) -> "Card":
        """Return a card with which Sherpa goes straight on to the hooks, and stores no result."""
        card = copy.deepcopy(self)
        for key, value in self._NO_INTEGRATION.items():
            card.set(key, value)
        return card


class _TextDumper(yaml.SafeDumper):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012  (so `0.118` needs no quotes)


class YamlCard(Card):
    """Sherpa 3."""

    file_name = CARD_NAMES[3]
    _NO_INTEGRATION: ClassVar = {"GENERATE_RESULT_DIRECTORY": 0, "PSI": {"NRAWMAX": "0"}}
    _FOR_OWN_VARIATIONS = ("PDF_VARIATION_ALPHAS_BEAM",)  # Sherpa crashes on a set without it

    def __init__(self, path: Path) -> None:
        self._content = yaml_content(path)
        for block in ("SHOWER", "RIVET"):
            checked(self._content.get(block, {}), dict, f"{path}: {block}")

    def get(self, key: str, shower: bool = False) -> Any:
        return (self._content.get("SHOWER", {}) if shower else self._content).get(key)

    def set(self, key: str, value: object, shower: bool = False) -> None:
        block = self._content.setdefault("SHOWER", {}) if shower else self._content
        if value is None:
            block.pop(key, None)
        else:
            block[key] = value if isinstance(value, list | dict) else str(value)

    def get_list(self, key: str) -> list[Any]:
        return _extended(self.get(key), [])

    def add_hooks(self, hooks: Sequence[str]) -> None:
        self.set("USERHOOKS", _extended(self.get("USERHOOKS"), hooks))

    def analyses(self) -> list[str]:
        block = self._content.get("RIVET", {})
        keys = ("--analyses", "-a", "ANALYSES", "ANALYSIS")
        return [str(name) for key in keys for name in _extended(block.get(key), [])]

    def text(self) -> str:
        return yaml.dump(
            self._content, Dumper=_TextDumper, sort_keys=False, default_flow_style=None, width=1000
        )


class DatCard(Card):
    """Sherpa 2.2. Settings are written to the (run) section, which overrides the others."""

    file_name = CARD_NAMES[2]
    _NO_INTEGRATION: ClassVar = {"GENERATE_RESULT_DIRECTORY": -1}
    _FOR_OWN_VARIATIONS = ("CSS_REWEIGHT", "REWEIGHT_SPLITTING_ALPHAS_SCALES")

    def __init__(self, path: Path) -> None:
        self._lines = dat_statements(path)

    def get(self, key: str, shower: bool = False) -> Any:
        matches = [match for line in self._lines if (match := _statement(key, shower).match(line))]
        return matches[-1][1] if matches else None

    def set(self, key: str, value: object, shower: bool = False) -> None:
        self._lines = [line for line in self._lines if not _statement(key, shower).match(line)]
        if value is not None:
            words = " ".join(value) if isinstance(value, list) else value
            self._lines.insert(self._lines.index("}(run)"), f"{'CSS_' * shower}{key} {words}")

    def get_list(self, key: str) -> list[Any]:
        return _extended((self.get(key) or "").split(), [])

    def add_hooks(self, hooks: Sequence[str]) -> None:
        # Sherpa 2.2 drops all but the first of a list of hooks, unless a tag holds the list.
        self.set("NNRW_LIST:=", ",".join(_extended(self.get("USERHOOK"), hooks)))
        self.set("USERHOOK", "NNRW_LIST")

    def analyses(self) -> list[str]:
        return [name for line in self._lines if line.startswith("-a ") for name in line.split()[1:]]

    def text(self) -> str:
        return "\n".join(self._lines).replace(":= ", ":=") + "\n"


def read_card(card: PathLike, major: int) -> Card:
    """Read the card at a path, or a bundled one, for Sherpa 2 or 3."""
    path = Path(card)
    if str(card) in BUNDLED:
        path = bundled("run_cards") / f"{card}.{'yaml' if major == 3 else 'dat'}"
        if not path.is_file():
            raise NnrwError(f"{card}: takes Sherpa 3, and the one found is 2.2; see --sherpa")
    if not path.is_file():
        raise NnrwError(f"{card}: is neither a file nor a bundled card ({', '.join(BUNDLED)})")
    if {".dat": 2, ".yaml": 3, ".yml": 3}.get(path.suffix.lower(), major) != major:
        raise NnrwError(
            f"{card}: is a card for Sherpa {'2.2' if major == 3 else 3}, and the Sherpa found is "
            f"version {major}; choose another with --sherpa"
        )
    return YamlCard(path) if major == 3 else DatCard(path)


def _statement(key: str, shower: bool) -> re.Pattern[str]:
    return re.compile(rf"{'CSS_' * shower}{re.escape(key)}(?: ?= ?| )(.*)")


def _extended(setting: Any, added: Sequence[Any]) -> list[Any]:
    """Return a setting that may be absent, `None`, one item or a list, with the new items."""
    items = setting if isinstance(setting, list) else [setting]
    items = [item for item in items if item not in (None, "None")]
    return items + [item for item in added if item not in items]
