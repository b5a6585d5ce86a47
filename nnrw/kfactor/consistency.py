"""Goodness of fit: what a fit's chi2 says about the errors of its table."""

from dataclasses import dataclass

SIGNIFICANT = 3.0  # standard deviations


@dataclass(frozen=True)
class Consistency:
    """The chi2 of the central prediction against the table."""

    chi2: float
    points: int
    parameters: float
    """The effective number of parameters."""

    @property
    def dof(self) -> float:
        return max(self.points - self.parameters, 1)

    @property
    def deviation(self) -> float:
        """The significance of chi2 in standard deviations, by the Wilson-Hilferty approximation."""
        variance = 2 / (9 * self.dof)
        return ((self.chi2 / self.dof) ** (1 / 3) - 1 + variance) / variance**0.5

    @property
    def birge_ratio(self) -> float:
        return (self.chi2 / self.dof) ** 0.5

    @property
    def error_factor(self) -> float:
        """The scale factor for the errors, which is 1 unless they are significantly too small."""
        return self.birge_ratio if self.deviation > SIGNIFICANT else 1.0

    def __str__(self) -> str:
        ratio = self.birge_ratio
        if self.deviation > SIGNIFICANT:
            verdict = (
                f"The input errors are inconsistent with this fit: the points scatter {ratio:.2f} "
                "times as much as their errors allow.\nEither the errors are too small, or the "
                "network misses real structure (see --search)."
            )
        elif self.deviation < -SIGNIFICANT:
            verdict = (
                f"The input errors are inconsistent with this fit: the points scatter only "
                f"{ratio:.2f} times as much as their errors imply.\nThe errors are too large or "
                "correlated, or the table was smoothed."
            )
        else:
            verdict = "The input errors are consistent with the fit."
        return (
            f"chi2/N = {self.chi2 / self.points:.2f}, chi2/dof = {self.chi2 / self.dof:.2f} "
            f"({self.points} points, {self.dof:.0f} degrees of freedom)\n{verdict}"
        )
