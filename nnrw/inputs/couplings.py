"""What a run varied: its shower's coupling, its plain parameters, and each variation of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.inputs.parameters import Parameter, Point
from nnrw.inputs.run_setup import RunSetup

ALPHAS = Parameter(
    "alphas",
    "alphaS(mZ)",
    0.118,
    (0.118, 0.118),
    physical=(0.05, 0.2),
    tex=r"$\alpha_\mathrm{S}(m_Z)$",
    stored_name="alphas_mz",
)
SCALE = Parameter(
    "scale",
    "scale factor",
    1.0,
    (1.0, 1.0),
    logarithmic=True,
    physical=(1e-3, 1e3),
    tex="Scale factor $s$",
)
"""The factor on mu². These two parameters make a shower's coupling curve."""
ME_SCALE = replace(
    SCALE, name="me_scale", label="matrix element's scale factor", tex=r"ME scale factor $m$"
)
"""The factor on its renormalisation scale squared, for a process with a power of alphaS. It is kept
among the plain parameters, and follows the shower's factor unless it is given."""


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
    """Whose formula it is: a name that `nnrw.inputs.running` knows."""
    fs_as_fac: float = 1.0
    """A fixed factor on mu², which tunes set."""
    max_change: float = 0.0
    """The most that an on-the-fly variation may change the coupling by; 0 for no limit."""

    @property
    def is_sherpas(self) -> bool:
        return self.running.startswith("css")

    @property
    def unlimited(self) -> "Shower":
        """The shower as a separate run varies it: at every emission, and by any amount."""
        return replace(self, reweight_cutoff=0.0, max_change=0.0)


@dataclass(frozen=True, eq=False)
class Variation:
    """q_acc = varied coupling / nominal coupling. A free-form curve has no alphas_mz or scale."""

    q_acc: Array
    alphas_mz: float | None = None
    scale: float | None = None
    plain: Point = field(default_factory=dict)
    """The plain parameters that it moves from the nominal."""
    q_me: Array | None = None
    """What q_acc would be, had the shower's scale moved as the matrix element's does. None unless
    that has a power of alphaS."""

    @property
    def is_free_form(self) -> bool:
        return self.alphas_mz is None or self.scale is None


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
    plain: Mapping[str, Parameter] = field(default_factory=dict)
    """The parameters that leave the coupling curve alone, with this run's values as nominal."""
    smooth: bool = False
    """Whether q_acc has its kinks rounded, as a model takes it, or is as it was dumped."""

    @property
    def nominal(self) -> dict[str, float]:
        """The nominal point, with every parameter."""
        plain = {name: parameter.nominal for name, parameter in self.plain.items()}
        return {ALPHAS.name: self.alphas_mz, SCALE.name: self.scale, **plain}

    @cached_property
    def points(self) -> dict[str, dict[str, float]]:
        """Each variation's point, with every parameter but those that a free-form curve lacks."""
        points = {}
        for name, one in self.variations.items():
            point = {**self.nominal, ALPHAS.name: one.alphas_mz, SCALE.name: one.scale, **one.plain}
            points[name] = {key: value for key, value in point.items() if value is not None}
        return points

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Every parameter by name, with the range that the variations give it."""
        nominal, points = self.nominal, self.points.values()
        return {
            one.name: one.spanning(
                nominal[one.name], (p[one.name] for p in points if one.name in p)
            )
            for one in (ALPHAS, SCALE, *self.plain.values())
        }

    @cached_property
    def q_acc(self) -> Array:
        """All the variations' curves, (variations, points)."""
        curves = [variation.q_acc for variation in self.variations.values()]
        return np.reshape(curves, (len(curves), len(self.mu2)))

    @property
    def varies_matrix_element(self) -> bool:
        """Whether the process has a power of alphaS, so that the cross section moves too."""
        return ME_SCALE.name in self.plain

    def scale_with(self, me_scale: Any) -> Any:
        """Return the shower's scale factor, had it moved from the nominal as this one has."""
        return me_scale * (self.scale / self.plain[ME_SCALE.name].nominal)

    @cached_property
    def q_me(self) -> Array:
        """As `q_acc`, if the run `varies_matrix_element`."""
        return np.reshape([np.asarray(v.q_me) for v in self.variations.values()], self.q_acc.shape)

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
