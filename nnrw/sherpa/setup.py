"""What the user asks for, and the card and analyses that follow from it."""

import hashlib
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.base.strings import as_strings
from nnrw.histograms.analysis_names import current_name
from nnrw.inputs.couplings import ALPHAS, ME_SCALE, SCALE
from nnrw.inputs.parameters import Parameter
from nnrw.sherpa.build import HOOKS, analysis_files
from nnrw.sherpa.cards import BUNDLED, Card, read_card
from nnrw.sherpa.design import designed_set
from nnrw.sherpa.installation import Installation, find_installation
from nnrw.sherpa.process import TIMEOUT

Variations = Literal["designed", "card", "none"]

# nnrw chooses the events, the seeds and where things go. Any other output would be thrown away.
_TAKEN_OVER = (
    *("EVENTS", "RANDOM_SEED", *(f"RANDOM_SEED{i}" for i in range(1, 5))),
    *("ANALYSIS", "EVENT_OUTPUT", "LOG_FILE", "RESULT_DIRECTORY", "GENERATE_RESULT_DIRECTORY"),
)
_ME_FACTOR = "RENORMALIZATION_SCALE_FACTOR"


@dataclass(frozen=True)
class Setup:
    """What a run folder is made from."""

    card: PathLike
    """A path, or a bundled name."""
    analyses: tuple[str, ...] = ()
    """Rivet names or `.cc` files. By default the card's own, or else NNRW_THRUST."""
    variations: Variations | None = None
    """By default a bundled card keeps its own, and any other gets the designed set as well."""
    alphas_mz: float | None = None
    scale: float | None = None
    """Either of these two makes a plain run at that coupling."""
    sherpa: PathLike | None = None
    timeout: float = TIMEOUT
    """Seconds without progress after which Sherpa counts as hung."""
    me_scale: float | None = None
    """The matrix element's factor on mu² in a plain run. By default it moves with `scale`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "analyses", tuple(as_strings(self.analyses)))
        for parameter, value in self.point.items():
            parameter.checked(value)
        if not self.timeout > 0:
            raise NnrwError(f"the timeout must be positive, not {self.timeout}")
        for source in self.analysis_sources:
            if not source.is_file():
                raise NnrwError(f"{source}: no such file")

    @property
    def point(self) -> dict[Parameter, float]:
        """The values that are asked for in place of the card's."""
        given = {ALPHAS: self.alphas_mz, SCALE: self.scale, ME_SCALE: self.me_scale}
        return {parameter: value for parameter, value in given.items() if value is not None}

    @cached_property
    def installation(self) -> Installation:
        return find_installation(self.sherpa)

    @property
    def chosen_variations(self) -> Variations:
        if self.variations:
            return self.variations
        if self.point:
            return "none"
        return "card" if str(self.card) in BUNDLED else "designed"

    @property
    def analysis_sources(self) -> list[Path]:
        return [Path(name) for name in self.analyses if name.endswith(".cc")]

    @cached_property
    def analysis_names(self) -> list[str]:
        names = self.analyses or self._original_card().analyses() or ["NNRW_THRUST"]
        stems = sorted(Path(name).stem if name.endswith(".cc") else name for name in names)
        return sorted({current_name(name): name for name in stems}.values())

    @cached_property
    def identity(self) -> dict[str, str]:
        """What two commands must agree on to fill one folder.

        Folders store it and seeds are a hash of it, so its keys and spellings can't change.
        """
        sources = [file for source in self.analysis_sources for file in analysis_files(source)]
        return {
            "Sherpa version": self.installation.version,
            "Rivet version": self.installation.rivet_version,
            "alphaS(mZ)": str(self.alphas_mz or "the card's"),
            "scale factor": str(self.scale or "the card's"),
            "card": _digest(self.final_card().text().encode()),
            "choice of variations": self.chosen_variations,
            "list of analyses": " ".join(self.analysis_names),
            "analysis source": _digest(b"".join(file.read_bytes() for file in sorted(sources))),
        } | ({ME_SCALE.label: str(self.me_scale)} if self.me_scale else {})

    def final_card(self, matrix_element: bool = False) -> Card:
        """Return the card as it will run, once Sherpa has said if the process has alphaS."""
        card = self._original_card()
        card.replace_former_sets(designed_set())
        for key in _TAKEN_OVER:
            card.set(key, None)
        card.set("REWEIGHT_SCALE_CUTOFF", 0, shower=True)
        card.add_hooks(HOOKS)
        if self.alphas_mz is not None:
            card.set("ALPHAS(MZ)", self.alphas_mz)
        if matrix_element and (self.scale or self.me_scale):
            self._set_both_scales(card)
        elif self.scale is not None:
            card.set("SCALE_FACTOR", self.scale, shower=True)
        if self.chosen_variations == "none":
            card.remove_variations()
        elif self.chosen_variations == "designed":
            card.add_variations(designed_set(matrix_element))
        return card

    def _set_both_scales(self, card: Card) -> None:
        """The shower's factor multiplies the matrix element's. Either may be a formula or a tag."""
        overall = card.get(_ME_FACTOR) or 1
        shower = card.get("SCALE_FACTOR", shower=True) or 1
        if (formula := card.fixed_scale()) and self.me_scale != 1:
            raise NnrwError(
                f"{self.card}: no setting multiplies the scale {formula}; write the factor into "
                f"that and into {_ME_FACTOR}, or move the shower's alone with --me-scale 1"
            )
        card.set(_ME_FACTOR, self.me_scale or f"{self.scale}/({shower})")
        if self.me_scale:
            both = self.scale or f"({shower})*({overall})"
            card.set("SCALE_FACTOR", f"{both}/{self.me_scale}", shower=True)

    def note_overridden_cutoff(self) -> None:
        cutoff = self._original_card().get("REWEIGHT_SCALE_CUTOFF", shower=True)
        if str(cutoff or "").strip("0."):
            logging.getLogger("nnrw").warning(
                f"{self.card}: using REWEIGHT_SCALE_CUTOFF 0 in place of {cutoff}, "
                "so that a variation is what a run at that coupling gives"
            )

    def _original_card(self) -> Card:
        return read_card(self.card, self.installation.major)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
