"""The nominal coupling of a run, from the user's settings and the generator's formula."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nnrw.existing.generators import GENERATORS, shower_of
from nnrw.existing.settings import Settings
from nnrw.inputs.couplings import ALPHAS, SCALE, Couplings, Shower
from nnrw.inputs.running import coupling, lhapdf_alphas
from nnrw.inputs.running.lambda_qcd import FROZEN
from nnrw.inputs.running.lhapdf_set import set_alphas_mz
from nnrw.inputs.running.pythia import lowest_cutoff

MADE_BY = " (nnrw init)"
"""Ends the generator's name, and so marks a couplings file that `init` may replace."""
CURVE_SAMPLES = 60
"""As in the paper, and as Sherpa's hook writes."""


def plain_couplings(
    settings: Settings, shower: Shower, energy: float, alphas_mz: float, scale: float
) -> Couplings:
    """Return the couplings of a run with no variations."""
    if energy**2 <= 4 * shower.cutoff_mu2:
        raise settings.error(f"energy is {energy:g} GeV, and must be well above the cutoff")
    mu2 = np.geomspace(shower.cutoff_mu2, energy**2, CURVE_SAMPLES)
    with settings.blamed():
        values = coupling(shower, mu2, alphas_mz, scale)
    label = GENERATORS[settings.generator].label + MADE_BY
    return Couplings(label, mu2, shower, alphas_mz, scale, values, {})


def reweighted_nominal(answers: Mapping[str, Any], settings: Settings) -> Couplings:
    """Return the same for the nominal of on-the-fly variations."""
    shower = shower_of(settings.generator, answers)
    alphas_mz, scale = answers[ALPHAS.key], answers[SCALE.key]
    if answers.get("pdf"):
        alphas_mz = set_alphas_mz(lhapdf_alphas(f"{answers['pdf']:.0f}"), shower.mz)
    if settings.generator == "pythia8":
        shower = _with_pythias_cutoffs(
            shower, plain_couplings(settings, shower, 1e3, alphas_mz, scale)
        )
    return plain_couplings(settings, shower, answers["energy"], alphas_mz, scale)


def _with_pythias_cutoffs(shower: Shower, nominal: Couplings) -> Shower:
    """Pythia may raise its cutoff, and gives the reweighting cutoff as a multiple of it."""
    cutoff = max(shower.cutoff_mu2, lowest_cutoff(shower, nominal.alphas_mz, nominal.scale))
    multiple = shower.reweight_cutoff
    return replace(shower, cutoff_mu2=cutoff, reweight_cutoff=cutoff * multiple * (multiple > 1))


def is_frozen(nominal: Couplings) -> bool:
    """Whether Sherpa's alphaS has reached 1 at the lowest scale that is reweighted."""
    shower = nominal.shower
    lowest = np.array([max(shower.cutoff_mu2, shower.reweight_cutoff)])
    uncapped = replace(shower, running="css2", scale_scheme=0, cutoff_mu2=1e-6)
    return bool(coupling(uncapped, lowest, nominal.alphas_mz, nominal.scale)[0] > FROZEN - 1e-6)
