"""The coupling that a run's shower used, and the q_acc curve of each of its variations."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nnrw.arrays import Array
from nnrw.errors import NnrwError
from nnrw.run_setup import RunSetup


@dataclass(frozen=True)
class Shower:
    """What is needed to compute the shower's coupling at a new (alphas_mz, scale)."""

    loops: int
    cmw: bool
    scale_scheme: int
    cutoff_mu2: float
    reweight_cutoff: float
    mz: float
    quark_masses: tuple[float, ...]
    running: str = "css"
    """Whose formula it is: a name that `nnrw.running` knows."""
    fs_as_fac: float = 1.0
    """A fixed factor on mu², which tunes set."""
    max_change: float = 0.0
    """The most that an on-the-fly variation may change the coupling by; 0 for no limit."""


@dataclass(frozen=True, eq=False)
class Variation:
    """q_acc = varied coupling / nominal coupling. A free-form curve has no parameters."""

    q_acc: Array
    alphas_mz: float | None = None
    scale: float | None = None


@dataclass(frozen=True, eq=False)
class Couplings:
    """The content of `couplings.yaml`. Every curve is sampled at `mu2`, in GeV²."""

    generator: str
    mu2: Array
    shower: Shower
    alphas_mz: float
    scale: float
    coupling: Array
    variations: dict[str, Variation]
    """Keyed by YODA weight name."""
    nominal_weight: str = ""
    """The nominal's weight name, where the files put it in brackets like the others."""
    setup: RunSetup = field(default_factory=RunSetup)

    @cached_property
    def q_acc(self) -> Array:
        """All the variations' curves, (variations, points)."""
        curves = [variation.q_acc for variation in self.variations.values()]
        return np.reshape(curves, (len(curves), len(self.mu2)))

    @cached_property
    def emission_density(self) -> Array:
        """A rough share of the emissions at each point: how much q_acc matters there.

        It rises faster than the coupling, because a shower has more partons at low scales.
        """
        density = self.coupling**1.5 * np.gradient(np.log(self.mu2))
        return density / density.sum()

    @property
    def is_cut_off(self) -> bool:
        """Whether the variations leave the shower's softest emissions unchanged."""
        return bool(self.variations) and self.shower.reweight_cutoff > self.shower.cutoff_mu2

    def resample(self, curve: Array, mu2: Array) -> Array:
        """Bring a positive curve from other points to this run's, linearly in both logarithms."""
        if np.array_equal(mu2, self.mu2):
            return curve
        return np.exp(np.interp(np.log(self.mu2), np.log(mu2), np.log(curve)))

    def relative(self, other: "Couplings", name: str) -> Array:
        """Return q_acc of another run's nominal. `name` is what an error calls that run."""
        if not np.isclose(other.shower.cutoff_mu2, self.shower.cutoff_mu2, rtol=1e-6):
            raise NnrwError(
                f"{name}: its shower stops at {other.shower.cutoff_mu2:g} GeV² and the nominal's "
                f"at {self.shower.cutoff_mu2:g} GeV², which is more than a change of the coupling"
            )
        if not np.allclose(other.mu2[[0, -1]], self.mu2[[0, -1]], rtol=0.01):
            raise NnrwError(
                f"{name}: its mu2 runs from {other.mu2[0]:.5g} to {other.mu2[-1]:.5g} GeV² and the "
                f"nominal's from {self.mu2[0]:.5g} to {self.mu2[-1]:.5g}, so it is another set-up"
            )
        return self.resample(other.coupling, other.mu2) / self.coupling
