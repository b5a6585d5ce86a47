"""Sherpa 3's YAML cards and Sherpa 2.2's Run.dat, behind one way of editing them."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml

from nnrw.base.bundled import bundled
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.base.schema import checked
from nnrw.runs.sherpa_card import CARD_NAMES, dat_statements, yaml_content

BUNDLED = ("thrust", "thrust-paper", "thrust-hadrons")
CURVE_SET = "NNRW_CURVES"
"""The LHAPDF set whose members carry the free-form curves."""
ALPHAS_SET = "NNRW_ALPHAS"
"""Sherpa 2.2 varies alphaS(mZ) only through LHAPDF. Member 1085 of this set has 0.1085."""


@dataclass(frozen=True)
class CardVariation:
    """A variation of alphaS(mZ) and of the factor on mu²."""

    alphas_mz: float
    scale: float


class Card(ABC):
    """A card. Shower settings go by their Sherpa 3 names, without `CSS_`."""

    file_name: str
    _NO_INTEGRATION: ClassVar[dict[str, object]]

    @abstractmethod
    def get(self, key: str, shower: bool = False) -> Any:
        """Return a setting, or None."""

    @abstractmethod
    def set(self, key: str, value: object, shower: bool = False) -> None:
        """Change a setting. None removes it."""

    @abstractmethod
    def add_variations(self, variations: Sequence[CardVariation], curves: int) -> None:
        """Add what the card lacks of these variations and of the first members of CURVE_SET."""

    @abstractmethod
    def add_hooks(self, hooks: Sequence[str]) -> None:
        """Add user hooks after the card's own."""

    @abstractmethod
    def analyses(self) -> list[str]:
        """Return the analyses that the card asks of Sherpa's own Rivet interface."""

    @abstractmethod
    def text(self) -> str:
        """Return the card without comments."""

    def remove_variations(self) -> None:
        for kind in ("", "SCALE_", "PDF_", "QCUT_", "ASSOCIATED_CONTRIBUTIONS_"):
            self.set(f"{kind}VARIATIONS", None)
        for key in (
            "PDF_VARIATION_ALPHAS_BEAM",
            "CSS_REWEIGHT",
            "REWEIGHT_SPLITTING_ALPHAS_SCALES",
        ):
            self.set(key, None)

    def without_integration(self) -> "Card":
        """Return a card with which Sherpa goes straight on to the hooks, and stores no result."""
        card = copy.deepcopy(self)
        for key, value in self._NO_INTEGRATION.items():
            card.set(key, value)
        return card

    def members(self, lhapdf_set: str) -> list[int]:
        """Return the members of an LHAPDF set that the card names."""
        return sorted({int(number) for number in re.findall(rf"{lhapdf_set}/(\d+)", self.text())})


class _TextDumper(yaml.SafeDumper):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012  (so `0.118` needs no quotes)


class YamlCard(Card):
    """Sherpa 3."""

    file_name = CARD_NAMES[3]
    _NO_INTEGRATION: ClassVar = {"GENERATE_RESULT_DIRECTORY": 0, "PSI": {"NRAWMAX": "0"}}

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

    def add_variations(self, variations: Sequence[CardVariation], curves: int) -> None:
        # Naming alphaS(mZ) even where it is the nominal's gives each variation its own cap on the
        # coupling, as a separate run has. Otherwise they all inherit the first one's.
        added: list[dict[str, Any]] = [
            {"AlphaS(MZ)": f"{one.alphas_mz:g}", "ScaleFactors": {"MuR2": f"{one.scale:g}"}}
            for one in variations
        ]
        added += [{"PDF": f"{CURVE_SET}/{member}"} for member in range(curves)]
        self.set("VARIATIONS", _extended(self.get("VARIATIONS"), added))
        self.set("PDF_VARIATION_ALPHAS_BEAM", 1)  # Sherpa crashes without it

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

    def __init__(self, path: Path) -> None:
        self._lines = dat_statements(path)

    def get(self, key: str, shower: bool = False) -> Any:
        matches = [match for line in self._lines if (match := _statement(key, shower).match(line))]
        return matches[-1][1] if matches else None

    def set(self, key: str, value: object, shower: bool = False) -> None:
        self._lines = [line for line in self._lines if not _statement(key, shower).match(line)]
        if value is not None:
            self._lines.insert(self._lines.index("}(run)"), f"{'CSS_' * shower}{key} {value}")

    def add_variations(self, variations: Sequence[CardVariation], curves: int) -> None:
        added = [f"{v.scale:g},1,{ALPHAS_SET}/{round(v.alphas_mz * 1e4)}" for v in variations]
        added += [f"1,1,{CURVE_SET}/{member}" for member in range(curves)]
        present = (self.get("SCALE_VARIATIONS") or "").split()
        self.set("SCALE_VARIATIONS", " ".join(_extended(present, added)))
        for key in ("CSS_REWEIGHT", "REWEIGHT_SPLITTING_ALPHAS_SCALES", "USE_PDF_ALPHAS"):
            self.set(key, 1)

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
