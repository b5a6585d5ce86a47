"""The coupling that a run's shower used, and the q_acc curve of each of its variations."""

from dataclasses import dataclass

from nnrw.arrays import Array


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
