import numpy as np
import pytest

from nnrw import NnrwError
from nnrw.fitting.reference_data import read_reference, rivet_reference

pytestmark = pytest.mark.yoda


def estimate(path, labels='"stat", "sys"', rows=("5 -1 1 2 -4", "7 -2 2 --- ---")):
    flow = "nan --- --- --- ---"
    lines = [f"BEGIN YODA_ESTIMATE1D_V3 {path}", f"Path: {path}", "Type: Estimate1D", "---"]
    lines += ["Edges(A1): [0, 1, 3]", f"ErrorLabels: [{labels}]", flow, *rows, flow]
    return "\n".join([*lines, "END YODA_ESTIMATE1D_V3\n"])


def scatter(annotation=""):
    return (
        f"BEGIN YODA_SCATTER2D_V2 /REF/A/h\n{annotation}Path: /REF/A/h\nType: Scatter2D\n---\n"
        "# xval xerr- xerr+ yval yerr- yerr+\n0.5 0.5 0.5 5 5 5\n2 1 1 7 1 3\n"
        "END YODA_SCATTER2D_V2\n"
    )


@pytest.fixture
def read(tmp_path):
    def read(text, path="/A/h"):
        (tmp_path / "data.yoda").write_text(text, encoding="utf-8")
        return read_reference(tmp_path / "data.yoda", [path, "/B/absent"])[path]

    return read


def errors_of(data):
    return {source: shift.tolist() for source, shift in data.errors.items()}


def test_sources_keep_their_sign(read):
    data = read(estimate("/A/h"))
    assert data.value.tolist() == [5, 7]
    assert errors_of(data) == {"stat": [1, 2], "sys": [-3, 0]}


def test_ref_comes_first_and_knows_no_options(read):
    text = estimate("/A:MODE=X/h") + estimate("/REF/A/h")
    assert read(text, "/A:MODE=X/h").observable.path == "/REF/A/h"


def test_an_unnamed_error_is_the_total(read):
    data = read(estimate("/A/h", '"", "stat"', ("5 -5 5 -3 3", "7 -2 2 -2 2")))
    assert errors_of(data) == {"stat": [3, 2], "other": [4, 0]}


def test_scatters_with_and_without_a_breakdown(read):
    assert errors_of(read(scatter())) == {"total": [5, 2]}
    breakdown = "{0: {stat: {dn: -3, up: 3}, sys: {dn: 4, up: -4}}, 1: {stat: {dn: -1, up: 3}}}"
    data = read(scatter(f"ErrorBreakdown: {breakdown}\n"))
    assert errors_of(data) == {"stat": [3, 2], "sys": [-4, 0]}
    assert data.observable.binning.edges == ((0, 1, 3),)
    with pytest.raises(NnrwError, match=r"data\.yoda.*ErrorBreakdown is damaged"):
        read(scatter("ErrorBreakdown: {0: {stat: 3}}\n"))


def test_a_histogram_is_a_density(tmp_path):
    import yoda.core

    histogram = yoda.core.Histo1D([0.0, 1.0, 3.0], "/A/h")
    for x in 0.5, 2, 2, 2, 2:
        histogram.fill(x)
    yoda.core.write([histogram], str(tmp_path / "h.yoda"))
    data = read_reference(tmp_path / "h.yoda", ["/A/h"])["/A/h"]
    assert (data.value.tolist(), errors_of(data)) == ([1, 2], {"stats": [1, 1]})


@pytest.mark.rivet
def test_thrust_finds_aleph():
    found = rivet_reference(["/NNRW_THRUST/thrust", "/NNRW_TOY/t_lead", "/ALEPH_2004_I636645/no"])
    (data,) = found.values()
    assert data.observable.path == "/REF/ALEPH_2004_I636645/d54-x01-y01"
    assert list(data.errors) == ["stat", "sys_1", "sys_2"]
    assert np.dot(data.value, data.observable.binning.volumes) == pytest.approx(1, abs=1e-4)


@pytest.mark.rivet
@pytest.mark.parametrize(
    ("stored", "conditions"),
    [
        ("/REF/ALEPH_2004_S5765862/d54-x01-y01", ((91.2,), "hadron")),
        ("/REF/NNRW_THRUST/thrust", ((), None)),
        ("/ALEPH_2004_I636645/d54-x01-y01", ((), None)),
    ],
)
def test_only_an_experiments_own_data_is_known_to_be_at_hadron_level(read, stored, conditions):
    data = read(estimate(stored), "/NNRW_THRUST/thrust")
    assert (data.energies, data.level) == conditions
