import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from nnrw import kfactor
from nnrw.plots.kfactor_slices import slices

STORED = Path(__file__).parents[1] / "kfactor" / "format_1.nnrw"
TRAIN = ("kfactor", "train", "t.csv", "--inputs", "pt,y", "--replicas", 10)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    assert cli("kfactor", "example", "-o", "t.csv").status == 0


def test_train_equals_the_api_and_repeats_exactly(cli):
    outcome = cli(*TRAIN, "-o", "a.nnrw")
    assert "10 replicas of a 2-5-3-1 softplus network" in outcome.out
    assert "polynomial in log pt" in outcome.out
    model = kfactor.train(kfactor.read_kfactors("t.csv", ["pt", "y"]), replicas=10, source="t.csv")
    model.save("b.nnrw")
    assert Path("a.nnrw").read_bytes() == Path("b.nnrw").read_bytes()
    loaded = kfactor.load("a.nnrw")
    assert loaded.describe() == model.describe()
    np.testing.assert_array_equal(loaded.predict([50, 3]), model.predict([50, 3]))


def test_format_1_opens_and_predicts_without_heavy_imports():
    script = (
        "import sys; from nnrw.cli import main; assert main(sys.argv[1:]) == 0; "
        "assert not {'torch', 'matplotlib', 'scipy'} & set(sys.modules)"
    )
    arguments = ["kfactor", "predict", STORED, "t.csv", "-o", "out.csv"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True)
    table, predicted = (kfactor.read_kfactors(name, ["pt", "y"]) for name in ("t.csv", "out.csv"))
    assert table.chi2(predicted.k) / len(table) < 1
    assert (predicted.k[0], predicted.dk[0]) == pytest.approx((1.067187, 0.003205744), rel=1e-5)


def test_predict_keeps_the_columns_and_text_stays_text(cli):
    Path("p.csv").write_text("Label;pt_lo;pt_hi;Y;k\n=1+1;20;40;0,5;9\nb;200;300;1;9\n")
    outcome = cli("kfactor", "predict", STORED, "p.csv", "-o", "out.csv")
    assert "1 of 2 points are beyond" in outcome.err
    header, first, _ = csv.reader(Path("out.csv").read_text().splitlines())
    assert header == ["Label", "pt_lo", "pt_hi", "Y", "pt", "k", "dk"]
    assert first[:5] == ["'=1+1", "20", "40", "0.5", "30.0"]
    expected = np.ravel(kfactor.load(STORED).predict([30, 0.5]))
    np.testing.assert_allclose(np.array(first[5:], float), expected)


def test_cfactor_output_reads_back(cli):
    assert cli("kfactor", "predict", STORED, "t.csv", "-o", "CF_QCD_X.dat").status == 0
    assert Path("CF_QCD_X.dat").read_text().splitlines()[1] == "SetName: X"
    table = kfactor.read_kfactors("CF_QCD_X.dat", ["pt", "y"], bins="t.csv")
    np.testing.assert_allclose(
        (table.k, table.dk), kfactor.load(STORED).predict(table.points), 1e-6
    )


def test_search_trains_the_best_architecture(cli):
    outcome = cli(*TRAIN, "--search", "2-1-1", "2-4-1", "--epochs", 20, "-o", "m.nnrw")
    assert "held-out chi2/N" in outcome.out
    assert kfactor.load("m.nnrw").networks.sizes == (2, 4, 1)


def test_four_figures_with_a_name_that_looks_like_a_formula(cli):
    Path("t.csv").write_text(Path("t.csv").read_text().replace("pt_", r"$\bad{$_"))
    options = ("--inputs", r"$\bad{$,y", "--epochs", 10, "--plots", "plots", "-o", "m.nnrw")
    assert cli(*TRAIN, *options).status == 0
    assert (
        cli("kfactor", "predict", "m.nnrw", "t.csv", "--plots", "plots", "-o", "o.csv").status == 0
    )
    assert {path.name for path in Path("plots").iterdir()} == {
        f"{name}.{ending}"
        for name in ("replicas", "validation", "fit", "prediction")
        for ending in ("png", "pdf")
    }


def test_each_slice_shows_its_own_prediction():
    model = kfactor.load(STORED)
    points = np.array([[300, 2.0], [100, 2], [50, 0], [500, 0]])
    first, second = slices(model, points).axes
    assert (first.get_title(), second.get_title()) == ("y = 0", "y = 2")
    np.testing.assert_allclose(second.lines[0].get_ydata(), model.predict(points[[1, 0]])[0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*TRAIN, "-o", "t.csv"), "is also an input"),
        ((*TRAIN, "--value", "K2", "-o", "m"), "t.csv: has no column 'K2'"),
        ((*TRAIN, "--architecture", "5-3", "-o", "m"), "such as 2-5-3-1"),
        ((*TRAIN, "--architecture", "2-99-99-1", "-o", "m"), "the limit is"),
        ((*TRAIN, "--replicas", "1e9", "-o", "m"), "2 to 2000"),
        ((*TRAIN, "--log", "mass", "-o", "m"), "not among the inputs"),
        ((*TRAIN, "--plots", "t.csv", "-o", "m"), "not a folder"),
        (("kfactor", "predict", "t.csv", "t.csv", "-o", "o.csv"), "not an nnrw model"),
        (("kfactor", "predict", STORED, "t.csv", "-o", "o.json"), "must end in .csv"),
    ],
)
def test_wrong_input_is_named_and_writes_nothing(cli, arguments, cause):
    outcome = cli(*arguments)
    assert outcome.status == 1
    assert cause in outcome.err
    assert [path.name for path in Path().iterdir()] == ["t.csv"]
    assert Path("t.csv").read_bytes() == kfactor.EXAMPLE.read_bytes()


def test_an_unknown_device_is_refused(cli):
    assert "device 'abacus' can't be used" in cli(*TRAIN, "--device", "abacus", "-o", "m.nnrw").err
