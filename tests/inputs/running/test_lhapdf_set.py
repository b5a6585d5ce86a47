import numpy as np
import pytest
from nnrw_toy.alphas import nnpdf31

from nnrw.inputs.running import Curves, lhapdf_alphas, toy_shower
from tests.inputs.running.test_curves import check_gradient

pytestmark = [pytest.mark.sherpa, pytest.mark.lhapdf]


def test_a_toy_run_from_the_nnpdf_set_is_the_built_in_one(make_run, nnpdf):
    run = make_run(running=toy_shower(nnpdf.name).running, mz=91.2, cutoff_mu2=0.25)
    curves = Curves(run)
    assert np.array_equal(run.coupling, lhapdf_alphas(nnpdf.name)(run.mu2))
    built_in = nnpdf31(2 * run.mu2, 0.112) / nnpdf31(run.mu2)
    assert curves.q_acc(0.112, 2) == pytest.approx(built_in, rel=2e-3)
    check_gradient(curves, 0.121, 0.8)


def test_a_set_passes_through_the_cmw_factor(make_run, nnpdf):
    run = make_run()
    varied = Curves(run).q_acc_of(lhapdf_alphas(nnpdf.name)) * run.coupling
    five_flavours = run.mu2 > 60
    expected = nnpdf31(run.mu2[five_flavours] / 1.5692**2)
    assert varied[five_flavours] == pytest.approx(expected, rel=2e-4)
