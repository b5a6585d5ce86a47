import numpy as np
import pytest

from nnrw.base.errors import NnrwError
from nnrw.kfactor import EXAMPLE, KFactorTable, read_kfactors

ROWS = ["10,0,1.1,0.1", "20,0,1.2,0.2", "30,0,1.2,0", "10,1,1.3,0.1", "20,1,1.4,0.1"]
CSV = "\n".join(["pt,y,k,dk", *ROWS])
CFACTOR = "*****\nSetName: 7 TeV\n\n******\n1.1 0.1\n1.2\t0.2\n1.2 0\n1.3 0.1\n1.4E+00 1E-01\n"
COVARIANCE = np.diag([0.01, 0.04, 0, 0.01, 0.01]) + 0.005 * (np.eye(5, k=4) + np.eye(5, k=-4))


@pytest.fixture
def read(tmp_path):
    def read(text, inputs=("pt", "y"), bins=None, covariance=None):
        (tmp_path / "t.csv").write_text(text)
        options = {}
        if bins is not None:
            options["bins"] = tmp_path / "bins.csv"
            options["bins"].write_text(bins)
        if covariance is not None:
            options["covariance"] = tmp_path / "cov.txt"
            np.savetxt(options["covariance"], covariance)
        return read_kfactors(tmp_path / "t.csv", inputs, **options)

    return read


def test_padding_is_left_out_with_a_note(read, caplog):
    table = read(CSV)
    assert table.k.tolist() == [1.1, 1.2, 1.3, 1.4]
    assert table.points.tolist() == [[10, 0], [20, 0], [10, 1], [20, 1]]
    assert "left out 1 of 5 rows as padding" in caplog.text


@pytest.mark.parametrize("edges", ["pt_lo,pt_hi", "PTmin,PTmax", "pt low,pt high"])
def test_cfactor_file_with_bin_edges_equals_the_csv(read, edges):
    table = read(CFACTOR, bins=f"{edges},y\n5,15,0\n15,25,0\n25,35,0\n5,15,1\n15,25,1")
    for name in ("points", "k", "dk"):
        np.testing.assert_array_equal(getattr(table, name), getattr(read(CSV), name))


def test_a_cfactor_file_aligned_with_tabs(read):
    aligned = CFACTOR.replace("\t", " ").replace(" ", "\t\t")
    assert read(aligned, bins=CSV).dk.tolist() == [0.1, 0.2, 0.1, 0.1]


@pytest.mark.parametrize(
    "header",
    [
        "#labels: pt[1] y[2] k[3] dk[4]\n#neval: 5\n#overflow:lower upper 1.1 0.02",
        "# pt y k dk\n# GeV none none absolute",
        "# k against pt alone\n# Columns: pt y k dk\n# made on a Monday",
        "Jets at seven TeV\n# pt y k dk",
    ],
)
def test_the_header_is_the_line_that_names_the_columns(read, header):
    table = read("\n".join([header, *ROWS]).replace(",", " "))
    assert (table.points[-1].tolist(), table.k[-1]) == ([20, 1], 1.4)


def test_covariance_with_or_without_padding_or_an_error_column(read):
    used = np.ix_([0, 1, 3, 4], [0, 1, 3, 4])
    residual = np.array([0.1, 0.3, -0.2, 0.05])
    exact = residual @ np.linalg.solve(COVARIANCE[used], residual)
    for text, matrix in (
        (CSV, COVARIANCE),
        (CSV, COVARIANCE[used]),
        (CSV.replace("dk", "x"), COVARIANCE),
    ):
        table = read(text, covariance=matrix)
        assert table.chi2(table.k + residual) == pytest.approx(exact)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CSV.replace("0.2", "-0.2"), {}, "line 3: the error is negative"),
        (CSV.replace("0.1", "0"), {}, "1 usable rows"),
        (CSV.replace(",1,", ",0,"), {}, "y is the same in every row"),
        (CSV, {"inputs": ("pt", "K")}, "different columns"),
        (CSV.replace("pt,y", "pt_lo,pt_hi"), {"inputs": ["pt"]}, "line 2: pt_hi is below pt_lo"),
        (CSV.replace("dk", "dk\nGeV,-,-,%"), {}, "units"),
        ("# " + CSV.replace("dk", "dk\nGeV,-,-,%"), {}, "units"),
        (CFACTOR, {}, "--bins"),
        (CFACTOR, {"bins": "pt,y\n1,2"}, "5 k-factors, and .* 1 bins"),
        (CFACTOR.replace("******", ""), {"bins": CSV}, "not closed"),
        (CFACTOR.replace("1.3", "x"), {"bins": CSV}, "line 8, column k"),
        (CSV, {"covariance": COVARIANCE[:3, :3]}, "cov.txt: is 3 x 3"),
        (CSV, {"covariance": np.eye(5)}, "not correlations"),
        (CSV, {"covariance": np.triu(COVARIANCE)}, "not symmetric"),
        (CSV, {"covariance": 0.03 - 0.02 * np.eye(5)}, "cov.txt: .* not positive definite"),
    ],
)
def test_faults_are_named(read, text, options, cause):
    with pytest.raises(NnrwError, match=cause):
        read(text, **options)


def test_arrays_are_checked_too():
    with pytest.raises(NnrwError, match="positive"):
        KFactorTable(("x",), [[1], [2]], [1, 1], [0.1, 0])
    with pytest.raises(NnrwError, match="one point"):
        KFactorTable(("x", "y"), [[1, 2]], [1, 1], [0.1, 0.1])


def test_example_is_labelled_and_follows_its_formula():
    assert EXAMPLE.read_text().startswith("# SYNTHETIC")
    table = read_kfactors(EXAMPLE, ["pt", "y"])
    log, y = np.log(table.points[:, 0] / 200), table.points[:, 1]
    assert 0.5 < table.chi2(1.04 - 0.035 * log + 0.012 * log**2 - 0.008 * y**2 * log) / 46 < 1.5
