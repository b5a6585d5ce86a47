import numpy as np
import pytest
from nnrw_toy.alphas import nnpdf31

from nnrw.base.errors import NnrwError
from nnrw.inputs.running import Curves, lhapdf_alphas, table_alphas


def write_table(path, low=0.3, high=300, header="Q,alphas\n", order=1):
    q = np.geomspace(low, high, 200)[::order]
    rows = (f"{x:.8g},{nnpdf31(x**2):.8g}\n" for x in q)
    path.write_text(header + "".join(rows), encoding="utf-8")
    return path


@pytest.mark.parametrize("order", [1, -1])
def test_a_table_gives_the_curve_of_the_function_it_was_made_from(make_run, tmp_path, order):
    curves = Curves(make_run())
    alphas = table_alphas(write_table(tmp_path / "t.csv", order=order))
    assert curves.q_acc_of(alphas, 2) == pytest.approx(curves.q_acc_of(nnpdf31, 2), rel=2e-3)


def test_columns_are_found_by_name(tmp_path):
    (tmp_path / "t.csv").write_text("note,alpha_s,Q [GeV]\na,0.4,1\nb,0.2,10\n", encoding="utf-8")
    assert table_alphas(tmp_path / "t.csv")(np.array([1, 100])) == pytest.approx([0.4, 0.2])


@pytest.mark.parametrize("comment", ["MSHT20 NNLO", "2-loop running", "13TeV tune"])
def test_a_comment_is_not_taken_for_a_unit(tmp_path, comment):
    (tmp_path / "t.csv").write_text(f"# {comment}\n1,0.4\n10,0.2\n", encoding="utf-8")
    assert table_alphas(tmp_path / "t.csv")(np.array([1, 100])) == pytest.approx([0.4, 0.2])


@pytest.mark.parametrize("limits", [(1, 300), (0.3, 50)])
def test_a_short_table_is_refused_with_the_range_that_is_needed(make_run, tmp_path, limits):
    alphas = table_alphas(write_table(tmp_path / "t.csv", *limits))
    with pytest.raises(NnrwError, match=r"t.csv: covers .* reads alphaS from 0.6\d+ to 58"):
        Curves(make_run()).q_acc_of(alphas)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Q2 alphas\n1 0.4\n100 0.18\n", "must be Q in GeV"),
        ("0.4 1\n0.18 10\n0.12 91\n", "columns are Q in GeV, alphaS"),
        ("1 0.4\n10 -0.18\n", "line 2"),
        ("# Q^2 [GeV^2] alphas\n# from LHAPDF\n1 0.4\n100 0.18\n", "must be Q in GeV"),
        ("Q;alphas\n1,5;0,3\n9,5;0,2\n2.000,5;0,08\n", "line 4.*thousands separators"),
        ("Q;alphas\n1,5;0,3\n9,5;0,2\n2 000,5;0,08\n", "line 4.*thousands separators"),
        ("Q,alphas\n1.5,0.3\n9.5,0.2\n2,000.5,0.08\n", "line 4.*thousands separators"),
        ("# Q alphas\n# TeV none\n1 0.4\n100 0.18\n", "must be Q in GeV"),
        ("1\t\n10\t0.18\n90\t0.12\n", "line 1"),
        ("1 0.4 3\n10 0.18 4\n", "two columns"),
    ],
)
def test_other_tables_are_refused(tmp_path, text, cause):
    (tmp_path / "t.txt").write_text(text, encoding="utf-8")
    with pytest.raises(NnrwError, match=cause):
        table_alphas(tmp_path / "t.txt")


def test_a_set_that_is_not_installed_is_refused():
    with pytest.raises(NnrwError, match="NoSuchSet: LHAPDF"):
        lhapdf_alphas("NoSuchSet")
