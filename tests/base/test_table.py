import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnrw.base.errors import NnrwError
from nnrw.base.table import read_table, write_csv

CLEAN = "pt,y_lo,k\n100,0.5,1.012\n1200,-1,0.9\n300,2,1.25\n"
VALUES = [[100, 0.5, 1.012], [1200, -1, 0.9], [300, 2, 1.25]]


def read(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    table = read_table(tmp_path / "t.csv")
    return np.column_stack([table.column(name) for name in ("pt", "y_lo", "k")]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  \t "),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "\t\t"),
        "pt\t\ty_lo\tk\n100\t0.5\t\t1.012\n1200\t-1\t\t0.9\n300\t2\t\t1.25\n",
        "pt\ty_lo\t\tk\n\t100\t0.5\t1.012\n1200\t-1\t\t\t0.9\t\n300\t2\t1.25\n",
        "pt\tnote\ty_lo\tk\n100\t\t0.5\t1.012\n1200\t\t-1\t0.9\n300\t\t2\t1.25\n",
        "\tpt\ty_lo\tk\n0\t100\t0.5\t1.012\n1\t1200\t-1\t0.9\n2\t300\t2\t1.25\n",
        CLEAN.replace("1200", "1.2D+03").replace("-", "\u2212"),
        "# pt y_lo k\n" + CLEAN.partition("\n")[2],
        CLEAN.replace("\n", ",\n") + ",,,\n",
        CLEAN.replace("\n", "\n  \n# a, b, c\n"),
        CLEAN.replace("pt,y_lo,k", "PT ,Y Lo,K"),
        CLEAN.replace("\n", ',"a; b"\n'),
        "Jets at 7 TeV, 2011\nRows,3\n\n" + CLEAN,
        '# a comment,"with a quote\n# ' + CLEAN.replace(",", " "),
        "A title of five words\n# " + CLEAN.replace(",", " "),
    ],
)
def test_ways_of_saving_give_the_same_numbers(tmp_path, text):
    assert read(tmp_path, text) == VALUES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        ("pt,y_lo,k\n", "no rows of numbers"),
        (CLEAN.replace("0.9", "nan"), "line 3, column k: 'nan' is not a finite"),
        (CLEAN.replace("0.9", "1e999"), "line 3, column k"),
        (CLEAN.replace("0.9", ""), "line 3, column k: the cell is empty"),
        (CLEAN.replace("1200", "#N/A"), "line 3, column pt"),
        (CLEAN.replace("0.5,1.012", "n/a,n/a"), "line 2, column y_lo"),
        (CLEAN.replace("1200", '"1,200"'), "thousands separators"),
        (CLEAN.replace("1200", "1,200"), "line 3 has 4 cells"),
        ("pt;y_lo;k\n1.200;0,5;1\n", "thousands separators"),
        (CLEAN.replace(",0.9", ""), "line 3 has 2 cells"),
        (CLEAN.replace("-1", "").replace(",", "\t"), "line 3, column y_lo: the cell is empty"),
        (CLEAN.replace("k", "K factor"), "no column 'k'.*K factor"),
        (CLEAN.replace("y_lo", "PT"), "more than one column 'pt'"),
        (CLEAN.partition("\n")[2], "needs a header"),
        (CLEAN.replace("1200", '"1200'), "quotes"),
    ],
)
def test_faults_are_named(tmp_path, text, cause):
    with pytest.raises(NnrwError, match=rf"t\.csv: .*{cause}"):
        read(tmp_path, text)


def test_other_encodings_are_refused(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(NnrwError, match="UTF-8"):
        read_table(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("limit", "size"),
    [
        ("table.MAX_BYTES", len(CLEAN)),
        ("table.MAX_LINES", 4),
        ("table.MAX_LINE_LENGTH", 13),
        ("table_layout.MAX_CELLS", 12),
    ],
)
def test_a_table_is_read_up_to_each_limit(tmp_path, monkeypatch, limit, size):
    monkeypatch.setattr(f"nnrw.base.{limit}", size)
    assert read(tmp_path, CLEAN) == VALUES
    monkeypatch.setattr(f"nnrw.base.{limit}", size - 1)
    with pytest.raises(NnrwError, match=r"t\.csv: .*limit"):
        read(tmp_path, CLEAN)


@given(st.integers(1, 5), st.integers(1, 4), st.sampled_from(",;\t "), st.booleans())
def test_reads_what_numpy_writes(tmp_path_factory, rows, columns, separator, named):
    path = tmp_path_factory.mktemp("table") / "t.txt"
    values = np.random.default_rng(rows).normal(size=(rows, columns))
    names = list("abcd"[:columns]) if named else []
    np.savetxt(path, values, delimiter=separator, header=separator.join(names))
    assert read_table(path).names == names
    np.testing.assert_array_equal(read_table(path).matrix(), values)


def test_written_text_stays_text(tmp_path):
    write_csv(tmp_path / "t.csv", ["=name", "x"], [["@SUM(A1)", -1.5], ['a,"b"', "-2"]])
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [["'=name", "x"], ["'@SUM(A1)", "-1.5"], ['a,"b"', "-2"]]
