"""What a fit found, for people and for scripts."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

from scipy.special import chdtrc

from nnrw.base.output import PathLike
from nnrw.fitting.chi2 import Chi2
from nnrw.fitting.conditions import Conditions


@dataclass(frozen=True)
class Estimate:
    """A parameter. `errors` add in quadrature to `error`, which is 0 if it was fixed."""

    value: float
    error: float = 0.0
    errors: dict[str, float] = field(default_factory=dict)
    trained_range: tuple[float, float] | None = None
    at_edge: bool = False
    """Whether the value is outside the trained range, or within its error of an end."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Print it, or `save` it with its plots."""

    alphas_mz: Estimate
    scale: Estimate
    correlation: float | None
    """Between the two, if both were free."""
    scale_variation: dict[float, float]
    """alphaS(mZ) fitted again at other scale factors."""
    chi2: float
    ndf: int
    histograms: dict[str, dict[str, Any]]
    correlated: dict[str, float]
    """How far each correlated source has moved the data, in its standard deviations."""
    conditions: Conditions
    warnings: list[str]
    evaluations: int
    """How many predictions the fit asked for."""
    function: Chi2
    """`function(alphas, scale)` is the chi2, with the covariance held at the best fit."""

    @property
    def p_value(self) -> float | None:
        return p_value(self.chi2, self.ndf)

    @property
    def scale_uncertainty(self) -> tuple[float, float] | None:
        """The largest shifts of alphaS(mZ), down and up, in the scale variation."""
        shifts = [value - self.alphas_mz.value for value in self.scale_variation.values()]
        return (min(0, *shifts), max(0, *shifts)) if shifts else None

    def to_mapping(self) -> dict[str, Any]:
        """Return the content of `fit.json`."""
        variation = None
        if self.scale_uncertainty:
            down, up = self.scale_uncertainty
            fits = [{"scale": s, "alphas_mz": a} for s, a in self.scale_variation.items()]
            variation = {"down": down, "up": up, "fits": fits}
        names = "correlation chi2 ndf p_value warnings histograms correlated evaluations"
        return {
            "alphas_mz": asdict(self.alphas_mz),
            "scale": asdict(self.scale),
            "scale_variation": variation,
            **self.conditions.to_mapping(),
            **{name: getattr(self, name) for name in names.split()},
        }

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Write `fit.json` and the plots, in place of an earlier fit's; with `force`, of any."""
        from nnrw.reports.fit_files import save_fit  # matplotlib is slow to import

        save_fit(self, folder, force)

    def __repr__(self) -> str:
        alphas, digits = self.alphas_mz, decimals(self.alphas_mz.error)
        lines = [f"WARNING: {warning}" for warning in self.warnings]
        lines.append(f"alphaS(mZ) = {alphas.value:.{digits}f} +- {alphas.error:.{digits}f}")
        errors = sorted(alphas.errors.items(), key=lambda item: -item[1])
        if len(errors) > 9:
            rest = math.hypot(*(error for _, error in errors[8:]))
            errors[8:] = [(f"{len(errors) - 8} more sources", rest)]
        lines += [f"    +- {error:.{digits}f}  {source}" for source, error in errors]
        if self.scale_uncertainty:
            down, up = self.scale_uncertainty
            factors = " and ".join(f"{scale:g}" for scale in self.scale_variation)
            lines.append(f"scale variation: {down:+.{digits}f} {up:+.{digits}f} (s = {factors})")
        if self.correlation is not None:
            digits = decimals(self.scale.error)
            lines.append(
                f"scale factor = {self.scale.value:.{digits}f} +- {self.scale.error:.{digits}f}, "
                f"correlation {self.correlation:.3f}"
            )
        chance = "" if self.p_value is None else f", p = {self.p_value:.2g}"
        lines.append(f"chi2 / ndf = {self.chi2:.1f} / {self.ndf}{chance}")
        lines += [
            f"    {source} has moved the data by {pull:+.1f} of its error"
            for source, pull in self.correlated.items()
            if abs(pull) > 1
        ]
        if len(self.histograms) > 1:
            lines += [
                f"    {part['chi2']:.1f} in {part['bins']} bins  {path}"
                for path, part in self.histograms.items()
            ]
        return "\n".join([*lines, str(self.conditions)])


def p_value(chi2: float, ndf: int) -> float | None:
    """Return the chance of a chi2 this large."""
    return float(chdtrc(ndf, chi2)) if ndf else None


def decimals(error: float) -> int:
    """Return the places that show two digits of an error."""
    return max(0, 1 - math.floor(math.log10(error)))
