import subprocess
import sys

import numpy as np
import pytest
import yaml
from nnrw_toy import paper
from nnrw_toy.alphas import MZ, nnpdf31
from scipy.integrate import solve_ivp


@pytest.mark.parametrize(
    ("q", "alphas"),
    [(1.65, 0.33074891), (4.92, 0.21377883), (20.930715, 0.15202563), (179.95815, 0.10703345)],
)
def test_knots_of_the_published_table(q, alphas):
    assert nnpdf31(q**2) == pytest.approx(alphas, abs=2e-8)


@pytest.mark.sherpa
@pytest.mark.lhapdf
def test_the_whole_table(nnpdf):
    info = yaml.safe_load((nnpdf / f"{nnpdf.name}.info").read_bytes())
    assert nnpdf31(np.square(info["AlphaS_Qs"])) == pytest.approx(info["AlphaS_Vals"], abs=2e-8)


@pytest.mark.sherpa
@pytest.mark.lhapdf
def test_lhapdf_agrees_between_and_below_its_knots(nnpdf):
    import lhapdf

    mu2 = np.geomspace(0.06, 1e5, 300)
    # Just below the bottom mass, LHAPDF interpolates across the matching step of 0.135%.
    mu2 = mu2[(mu2 < 4.35**2) | (mu2 > 4.92**2)]
    alphas = lhapdf.mkAlphaS(nnpdf.name)
    assert nnpdf31(mu2) == pytest.approx([alphas.alphasQ2(x) for x in mu2], rel=5e-4)


@pytest.mark.parametrize("alphas_mz", [0.108, 0.124])
def test_other_values_solve_the_renormalisation_group_equation(alphas_mz):
    def beta(_, alphas):
        return -0.610094 * alphas**2 - 0.244860 * alphas**3 - 0.0911643 * alphas**4

    logs = np.linspace(0, np.log(30 / MZ**2), 10)
    solved = solve_ivp(beta, logs[[0, -1]], [alphas_mz], t_eval=logs, rtol=1e-9).y[0]
    assert nnpdf31(MZ**2 * np.exp(logs), alphas_mz) == pytest.approx(solved, rel=1e-3)


def test_the_papers_points():
    assert len(set(paper.VARIATIONS)) == 20
    assert (paper.ALPHAS_MZ, 1.0) not in paper.VARIATIONS
    assert len(set(paper.GRID)) == len(paper.MU2) == 60


def test_the_toy_stands_alone_and_its_coupling_needs_no_numba():
    code = (
        "import sys, nnrw_toy.paper; assert 'numba' not in sys.modules;"
        "import nnrw_toy.generate; assert 'nnrw' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
