import numpy as np
import pytest

from benchmarks.kfactors import edge_rows
from nnrw import kfactor
from nnrw.kfactor import read_kfactors, train


@pytest.mark.samples
def test_atlas_table_is_fitted_and_extrapolated(samples):
    atlas = kfactor.read_kfactors(samples / "kfactors/atlas7_2011_r04_ptlead.csv", ["pt", "y"])
    assert train(atlas, replicas=50).consistency.chi2 / 140 < 0.93
    edge = edge_rows(atlas)
    k, dk = train(atlas.select(~edge), replicas=50).predict(atlas.points[edge])
    assert np.mean((k - atlas.k[edge]) ** 2 / (dk**2 + atlas.dk[edge] ** 2)) < 1.5


@pytest.mark.samples
def test_real_cfactor_file_equals_its_csv(samples):
    folder = samples / "kfactors"
    csv = read_kfactors(folder / "atlas7_2011_r04_ptlead.csv", ["pt", "y"])
    dat = read_kfactors(
        folder / "CF_QCD_ATLAS1JET11.dat", ["pt", "y"], bins=folder / "bins_atlas7_2011.csv"
    )
    for name in ("points", "k", "dk"):
        np.testing.assert_allclose(getattr(dat, name), getattr(csv, name))
