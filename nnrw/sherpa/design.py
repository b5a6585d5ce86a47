"""The designed set of variations, relative to a card's nominal coupling."""

from dataclasses import dataclass, replace

import numpy as np

from nnrw.base.arrays import Array
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.running import coupling
from nnrw.sherpa.cards import CardVariation


@dataclass(frozen=True)
class Curve:
    """A free-form alphaS(t), where t is the scale after the shower's CMW factor."""

    shift: float = 0.0
    """Added to alphaS(mZ)."""
    loops: int = 0
    """Added to the loop order, which stays between 1 and 3."""
    stretch: float = 1.0
    """Multiplies t, with no compensating term. Switching CMW off is about 2.3."""
    bump: tuple[float, float, float] = (0.0, 1.0, 1.0)
    """A Gaussian in ln t added to ln alphaS: its height, its centre in GeV², and its width."""

    def alphas(self, nominal: Couplings, t: Array) -> Array:
        loops = min(max(nominal.shower.loops + self.loops, 1), 3)
        bare = replace(
            nominal.shower, loops=loops, cmw=False, fs_as_fac=1.0, cutoff_mu2=self.stretch * t[0]
        )
        height, centre, width = self.bump
        gaussian = height * np.exp(-0.5 * (np.log(t / centre) / width) ** 2)
        return coupling(bare, self.stretch * t, nominal.alphas_mz + self.shift) * np.exp(gaussian)


@dataclass(frozen=True)
class Design:
    """Variations to add to a card."""

    shifts_and_scales: tuple[tuple[float, float], ...]
    """What is added to alphaS(mZ), and the factor on mu²."""
    curves: tuple[Curve, ...]

    def variations(self, alphas_mz: float) -> list[CardVariation]:
        """Return those of alphaS(mZ) and the scale factor, around this nominal."""
        return [
            CardVariation(round(alphas_mz + shift, 4), s) for shift, s in self.shifts_and_scales
        ]


# Chosen from 78 candidates by `python -m benchmarks.sherpa_design`.
DESIGN = Design(
    shifts_and_scales=(
        (-0.012, 1),
        (-0.0038, 0.69),
        (-0.0023, 0.46),
        (0, 0.45),
        (0, 0.85),
        (0, 1.5),
        (0, 2.2),
        (0.0007, 0.65),
        (0.004, 1),
        (0.0044, 0.58),
        (0.0074, 0.73),
        (0.008, 1),
        (0.0097, 1.86),
        (0.0112, 0.48),
        (0.012, 1),
    ),
    curves=(
        Curve(0.0158, loops=-1, stretch=1.11),
        Curve(-0.0052, loops=-1, stretch=2.59),
        Curve(0.012, loops=-1, stretch=2.25),
        Curve(bump=(0.2, 0.4, 0.4)),
        Curve(bump=(-0.25, 0.9, 0.5)),
        Curve(bump=(-0.25, 2, 0.6)),
        Curve(bump=(0.2, 2, 0.6)),
        Curve(bump=(-0.25, 6, 0.8)),
        Curve(bump=(0.2, 6, 0.8)),
        Curve(bump=(-0.25, 25, 1)),
        Curve(bump=(0.2, 25, 1)),
        Curve(bump=(-0.25, 150, 1.2)),
        Curve(bump=(0.2, 150, 1.2)),
        Curve(bump=(-0.25, 2000, 1.5)),
        Curve(bump=(0.2, 2000, 1.5)),
    ),
)
