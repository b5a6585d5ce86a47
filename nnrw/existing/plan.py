"""What `nnrw init` understood, and the folders that it makes of it."""

from dataclasses import dataclass, replace
from pathlib import Path

from nnrw.inputs.couplings import ALPHAS, Couplings
from nnrw.inputs.run_setup import RunSetup


@dataclass(frozen=True)
class StatedCoupling:
    """What a weight's name or a setting says of a coupling. None is as in the nominal."""

    alphas_mz: float | None = None
    scale: float | None = None
    """The factor on mu², as the generator's card takes it."""
    pdf: int | None = None
    """The LHAPDF ID in a weight's name."""


def squared(mu_factor: float) -> float:
    """Return the factor on mu², without the rounding that a name gave its square root."""
    return float(f"{mu_factor * mu_factor:.5g}")


def describe(alphas_mz: float, scale: float) -> str:
    """Spell out a coupling, with both conventions for the scale."""
    return f"{ALPHAS.stated(alphas_mz)}, mu^2 x {scale:g} (mu x {scale**0.5:.4g})"


@dataclass(frozen=True, eq=False)
class PlannedFolder:
    """One run folder to be."""

    couplings: Couplings
    files: list[Path]


@dataclass(frozen=True, eq=False)
class Plan:
    """Printing it shows how each weight or run was read."""

    folders: dict[str, PlannedFolder]
    """By subfolder. Multi-weight files make one, with an empty name."""
    title: str
    meanings: list[tuple[str, str]]

    def with_setup(self, setup: RunSetup) -> "Plan":
        """Return the plan with this set-up in every folder."""
        folders = {
            name: replace(folder, couplings=replace(folder.couplings, setup=setup))
            for name, folder in self.folders.items()
        }
        return Plan(folders, f"{self.title}; {setup}", self.meanings)

    def __str__(self) -> str:
        width = min(max(len(name) for name, _ in self.meanings), 60)
        rows = (f"  {name:{width}}  {meaning}" for name, meaning in self.meanings)
        return "\n".join([self.title, *rows])
