"""What a fit found, for people and for scripts."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

from scipy.special import chdtrc

from nnrw.base.arrays import Array
from nnrw.base.output import PathLike
from nnrw.fitting.box import Box
from nnrw.fitting.chi2 import Chi2
from nnrw.fitting.conditions import Conditions
from nnrw.fitting.error_sources import source_name
from nnrw.inputs.couplings import ALPHAS, SCALE


@dataclass(frozen=True)
class Estimate:
    """A parameter. `errors` add in quadrature to `error`, which is 0 if it was fixed."""

    value: float
    error: float = 0.0
    errors: dict[str, float] = field(default_factory=dict)
    trained_range: tuple[float, float] | None = None
    at_edge: bool = False
    """Whether the value is outside the trained range, or within its error of an end."""

    @property
    def decimals(self) -> int:
        """The places that show two digits of the error."""
        return max(0, 1 - math.floor(math.log10(self.error))) if self.error else 6

    def __str__(self) -> str:
        return f"{self.value:.{self.decimals}f} +- {self.error:.{self.decimals}f}"

    def breakdown(self) -> list[str]:
        """Return a line for each of the largest error sources."""
        errors = sorted(self.errors.items(), key=lambda item: -item[1])
        if len(errors) > 9:
            rest = math.hypot(*(error for _, error in errors[8:]))
            errors[8:] = [(f"{len(errors) - 8} more sources", rest)]
        return [f"    +- {error:.{self.decimals}f}  {source_name(key)}" for key, error in errors]


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Print it, or `save` it with its plots."""

    parameters: dict[str, Estimate]
    """All of the model's, by name."""
    correlations: dict[str, dict[str, float]]
    """Between the free ones."""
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
    """The chi2 at arrays of the parameters, with the covariance held at the best fit."""
    box: Box
    slopes: Array
    """Of the compared bins there, by the free parameters."""

    @property
    def alphas_mz(self) -> Estimate:
        return self.parameters[ALPHAS.name]

    @property
    def scale(self) -> Estimate:
        return self.parameters[SCALE.name]

    @property
    def correlation(self) -> float | None:
        """Between those two, if both were free."""
        return self.correlations.get(ALPHAS.name, {}).get(SCALE.name)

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
        names = (
            "correlation correlations chi2 ndf p_value warnings histograms correlated evaluations"
        )
        return {
            "parameters": {name: asdict(estimate) for name, estimate in self.parameters.items()},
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
        lines = [f"WARNING: {warning}" for warning in self.warnings]
        first, *others = self.box.free_parameters
        lines += [f"{first.label} = {self.parameters[first.name]}"]
        lines += self.parameters[first.name].breakdown()
        if self.scale_uncertainty:
            (down, up), digits = self.scale_uncertainty, self.alphas_mz.decimals
            factors = " and ".join(f"{scale:g}" for scale in self.scale_variation)
            if (model := self.function.problem.model).couplings.varies_matrix_element:
                factors += ", matrix element too" if model.one_scale else ", shower alone"
            lines.append(f"scale variation: {down:+.{digits}f} {up:+.{digits}f} (s = {factors})")
        lines += [
            f"{other.label} = {self.parameters[other.name]}, "
            f"correlation {self.correlations[first.name][other.name]:.3f} with {first.label}"
            for other in others
        ]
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
