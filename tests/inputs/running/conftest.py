import numpy as np
import pytest

from nnrw.inputs.couplings import Couplings, Shower
from nnrw.inputs.running import coupling


@pytest.fixture
def make_run():
    """Build the couplings of a run without variations, by default of Sherpa's thrust card."""

    def make(alphas_mz=0.118, scale=1.0, energy=91.2, **changes):
        settings = {
            "loops": 2,
            "cmw": True,
            "scale_scheme": 1,
            "cutoff_mu2": 1.0,
            "reweight_cutoff": 0.0,
            "mz": 91.1876,
            "quark_masses": (1.42, 4.92, 172.5),
        }
        shower = Shower(**{**settings, **changes})
        mu2 = np.geomspace(shower.cutoff_mu2, energy**2, 60)
        values = coupling(shower, mu2, alphas_mz, scale)
        return Couplings("test", mu2, shower, alphas_mz, scale, values, {})

    return make
