import numpy as np
import pytest
import yaml
from nnrw_toy.alphas import nnpdf31

SET = "NNPDF31_nnlo_as_0118"


@pytest.mark.samples
def test_the_whole_table(samples):
    info = yaml.safe_load((samples / "lhapdf" / SET / f"{SET}.info").read_bytes())
    assert nnpdf31(np.square(info["AlphaS_Qs"])) == pytest.approx(info["AlphaS_Vals"], abs=2e-8)


@pytest.mark.samples
@pytest.mark.lhapdf
def test_lhapdf_agrees_between_and_below_its_knots(samples):
    import lhapdf

    lhapdf.pathsAppend(str(samples / "lhapdf"))
    mu2 = np.geomspace(0.06, 1e5, 300)
    # Just below the bottom mass, LHAPDF interpolates across the matching step of 0.135%.
    mu2 = mu2[(mu2 < 4.35**2) | (mu2 > 4.92**2)]
    alphas = lhapdf.mkAlphaS(SET)
    assert nnpdf31(mu2) == pytest.approx([alphas.alphasQ2(x) for x in mu2], rel=5e-4)
