"""The outcome of a validation."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from nnrw import __version__
from nnrw.base.output import PathLike
from nnrw.model.model import Model
from nnrw.ratios.ratios import Ratios
from nnrw.training.options import TrainingOptions
from nnrw.validation import summary
from nnrw.validation.checks import Check
from nnrw.validation.modes import PLOTTED
from nnrw.validation.sentences import headline
from nnrw.validation.verdict import Verdict

FULL_MODEL_MODES = "leave-one-out", "controls", "closure"
"""The others train on much less than the user's model does, so they judge only if alone."""


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """`print` it for the verdict, or `save` the report."""

    checks: dict[str, Check]
    """By mode."""
    model: Model
    """Trained on everything but the controls and the closure runs."""
    thinned: list[Model]
    """One for each random omission."""
    ratios: Ratios
    """Every variation, be it trained on or not."""
    training: TrainingOptions
    tolerance: float
    notes: list[str]

    @property
    def deciding(self) -> dict[str, Check]:
        """The checks that the verdict rests on."""
        checks = self.checks
        return {mode: checks[mode] for mode in FULL_MODEL_MODES if mode in checks} or checks

    @cached_property
    def verdict(self) -> Verdict:
        return Verdict(Check.joined(self.deciding.values()), self.model.couplings, self.tolerance)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        couplings = self.model.couplings
        return {
            "format": summary.FORMAT,
            "nnrw": __version__,
            "runs": [run.name for run in self.ratios.runs],
            "energy": couplings.setup.energy,
            "level": couplings.setup.level,
            "training": asdict(self.training),
            "tolerance": self.tolerance,
            **summary.of_verdict(self.verdict),
            "checks": {
                mode: summary.of_check(Verdict(check, couplings, self.tolerance))
                for mode, check in self.checks.items()
            },
            "histograms": summary.of_histograms(self.verdict),
            "notes": self.notes,
        }

    def save(self, folder: PathLike, plotted: int = PLOTTED, *, force: bool = False) -> None:
        """Write `summary.json`, `index.html`, and `plots/` for up to `plotted` histograms."""
        from nnrw.reports.validation_files import save_validation  # matplotlib is slow to import

        save_validation(self, folder, plotted, force)

    def __repr__(self) -> str:
        return "\n".join(headline(self.summary))
