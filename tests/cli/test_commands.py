import csv
import json
import subprocess
import sys

import numpy as np
import pytest

import nnrw
from nnrw.cli import VERBS
from nnrw.inputs.couplings_file import write_couplings
from nnrw.inputs.running import coupling


@pytest.fixture
def here(toy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toy_model.save("toy.nnrw")
    return tmp_path


def rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def test_csv_and_json_hold_the_bands(cli, here, toy_model):
    for name in "bands.csv", "bands.json":
        assert cli("predict", "toy.nnrw", "--alphas", 0.112, "--scale", 2, "-o", name).status == 0
    bands, table = toy_model.predict(0.112, 2), rows(here / "bands.csv")
    for column, expected in ("value", bands.value), ("nnrw", bands.error), ("stats", bands.stats):
        assert [float(row[column]) for row in table] == pytest.approx(expected, rel=1e-4)
    assert (table[8]["path"], table[8]["x_low"]) == ("/NNRW_TOY/N_em", "-0.5")
    t_lead, _ = json.loads((here / "bands.json").read_text(encoding="utf-8"))
    assert t_lead["value"] == pytest.approx(bands["/NNRW_TOY/t_lead"].value, rel=1e-6)


def test_a_couplings_file_gives_its_nominal_and_its_variations(cli, here, toy_model):
    couplings = nnrw.Toy([(0.121, 0.5)], alphas_mz=0.113).couplings()
    couplings.variations["=cmd|x"] = couplings.variations.pop("ASMZ=0.121__MUR2=0.5")
    write_couplings(couplings, "other.yaml")
    assert cli("predict", "toy.nnrw", "--couplings", "other.yaml", "-o", "b.csv").status == 0
    table = rows(here / "b.csv")
    assert [row["weight"] for row in table] == [""] * 16 + ["'=cmd|x"] * 16
    expected = toy_model.central([0.113, 0.121], [1, 0.5]).ravel()
    assert [float(row["value"]) for row in table] == pytest.approx(expected, rel=1e-5)


def test_a_table_of_alphas_gives_what_its_parameter_gives(cli, here, toy_model):
    q = np.geomspace(0.4, 200, 300)
    np.savetxt("alphas.txt", np.c_[q, coupling(toy_model.couplings.shower, q**2, 0.113)])
    assert cli("predict", "toy.nnrw", "--table", "alphas.txt", "-o", "b.csv").status == 0
    value = [float(row["value"]) for row in rows(here / "b.csv")]
    assert value == pytest.approx(toy_model.central(0.113), rel=1e-4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict toy.nnrw --alphas 118 -o b.csv", "118"),
        ("predict toy.nnrw --scale 0 -o b.csv", "scale"),
        ("predict toy.nnrw --alphas 0.15 -o b.csv", "--extrapolate"),
        ("predict toy.nnrw -o missing/b.csv", "the folder missing does not exist"),
        ("predict toy.nnrw -o b.txt", "b.txt: must end in"),
        ("predict none.nnrw -o b.csv", "none.nnrw: no such model file"),
        ("predict toy.nnrw --couplings none.yaml -o b.csv", "none.yaml: no such file"),
        ("train none -o m.nnrw", "none: no such run folder"),
        ("train toy.nnrw -o m.nnrw", "toy.nnrw: is a file"),
        ("info none", "none: no such"),
        ("demo -o toy.nnrw", "toy.nnrw: exists and is not a folder"),
        ("toy -n 0 -o run", "whole number"),
    ],
)
def test_wrong_input_gives_a_message_and_no_output(cli, here, arguments, cause):
    outcome = cli(*arguments.split())
    assert outcome.status != 0
    assert cause in outcome.err
    assert [path.name for path in here.iterdir()] == ["toy.nnrw"]


@pytest.mark.yoda
def test_an_output_that_is_an_input_is_refused(cli, here):
    assert cli("toy", "-n", "2e3", "--files", 2, "-o", "run").status == 0
    (here / "model.json").write_bytes((here / "toy.nnrw").read_bytes())
    for arguments in (
        "train run -o run/couplings.yaml",
        "train run -o run/../run/seed1-001.yoda.gz",
        "predict model.json -o model.json",
    ):
        assert "is also an input" in cli(*arguments.split()).err


@pytest.mark.yoda
def test_bands_never_replace_a_job(cli, here):
    cli("toy", "-n", 100, "--files", 1, "-o", "run")
    job = here / "run" / "seed1-001.yoda.gz"
    content = job.read_bytes()
    assert "is not a file of bands" in cli("predict", "toy.nnrw", "-o", job).err
    assert job.read_bytes() == content
    for _ in range(2):
        assert cli("predict", "toy.nnrw", "-o", "run/bands.yoda").status == 0


@pytest.mark.yoda
def test_toy_folders_add_seeds_and_refuse_another_set_up(cli, here):
    for events, seed, files in (300, 1, 3), (400, 1, 2), (500, 2, 2):
        cli("toy", "-n", events, "--seed", seed, "--files", files, "-o", "run")
    assert "4 jobs, 900 events" in cli("info", "run").out
    assert "another set-up" in cli("toy", "-n", 100, "--alphas", 0.11, "-o", "run").err


@pytest.mark.yoda
def test_separate_runs_train_with_the_first_as_the_nominal(cli, here, toy_model):
    for seed, alphas in enumerate([0.118, 0.108, 0.113, 0.124], start=5):
        cli("toy", "-n", 5e4, "--alphas", alphas, "--seed", seed, "--files", 1, "-o", alphas)
    assert cli("train", 0.118, 0.108, 0.113, 0.124, "-o", "m.nnrw").status == 0
    bands = nnrw.load("m.nnrw").predict(0.11)
    assert np.all(np.abs(bands.ratio - toy_model.predict(0.11).ratio) < 4 * bands.ratio_error)


def test_info_gives_the_trusted_range(cli, here):
    out = cli("info", "toy.nnrw").out
    assert "alphaS(mZ): trained from 0.108 to 0.124" in out
    assert "/NNRW_TOY/N_em: 8 bins" in out


def test_demo(cli, tmp_path):
    outcome = cli("demo", "-o", tmp_path / "demo")
    assert outcome.status == 0
    assert (tmp_path / "demo" / "bands.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "demo" / "bands.yoda").exists() == ("no bands.yoda" not in outcome.err)
    chi2 = [float(line.split()[-1][:-1]) for line in outcome.out.splitlines() if "chi2" in line]
    assert len(chi2) == 2
    assert max(chi2) < 2


def run_python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")


def test_predict_info_and_help_import_nothing_slow(here):
    done = run_python(f"""
import contextlib, sys
from nnrw.cli import main
for verb in {list(VERBS)}:
    with contextlib.suppress(SystemExit):
        main([verb, "--help"])
assert main(["predict", "toy.nnrw", "--alphas", "0.11", "-o", "b.csv"]) == 0
assert main(["info", "toy.nnrw"]) == 0
assert not {{"torch", "numba", "scipy", "matplotlib"}} & set(sys.modules)
""")
    assert done.returncode == 0, done.stderr


def test_without_yoda_one_line_says_how_to_get_it(here):
    done = run_python("""
import sys
sys.modules["yoda"] = None
from nnrw.cli import main
sys.exit(main(["predict", "toy.nnrw", "-o", "b.yoda"]))
""")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "conda install -c conda-forge yoda" in done.stderr
