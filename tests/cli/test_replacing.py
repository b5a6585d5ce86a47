"""Each command replaces its own earlier output, and anything else only with --force."""

import gzip
import shutil
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import nnrw
from nnrw import kfactor
from nnrw.base.figure_file import MARK, is_figure
from nnrw.plots.style import save
from nnrw.reports.demonstration import DEMO_OUTPUT
from nnrw.reports.validation_folder import REPORT_OUTPUT

TESTS = Path(__file__).parents[1]
K_TRAIN = "kfactor train t.csv --inputs pt,y --replicas 2 --epochs 2"
K_PREDICT = "kfactor predict k.nnrw t.csv"
yoda = pytest.mark.yoda


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(TESTS / "stored/format1/run", "run")
    shutil.copyfile(TESTS / "stored/format1/default.nnrw", "m.nnrw")
    shutil.copyfile(TESTS / "kfactor/format_1.nnrw", "k.nnrw")
    shutil.copyfile(kfactor.EXAMPLE, "t.csv")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_kept(cli, command, name, cause="--force"):
    before = contents()
    outcome = cli(*command.split())
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert outcome.err.startswith(f"nnrw: error: {name}: ")
    assert cause in outcome.err
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "name", "stranger"),
    [
        ("predict m.nnrw", "out.csv", "t.csv"),
        ("predict m.nnrw --alphas 0.11:0.12", "out.csv", "t.csv"),
        ("predict m.nnrw", "out.json", "run/couplings.yaml"),
        pytest.param("predict m.nnrw", "out.yoda.gz", "run/seed1-001.yoda.gz", marks=yoda),
        pytest.param("train run", "out.yoda.gz", "run/seed1-001.yoda.gz", marks=yoda),
        pytest.param("train run", "out.nnrw", "k.nnrw", marks=yoda),
        (K_TRAIN, "out.nnrw", "m.nnrw"),
        (K_PREDICT, "out.csv", "t.csv"),
        (K_PREDICT, "out.dat", "t.csv"),
        ("kfactor example", "out.csv", "run/couplings.yaml"),
    ],
)
def test_a_file(cli, command, name, stranger):
    shutil.copyfile(stranger, name)
    command += f" -o {name}"
    assert_kept(cli, command, name)
    assert cli(*command.split(), "--force").status == 0
    assert Path(name).read_bytes() != Path(stranger).read_bytes()
    assert cli(*command.split()).status == 0


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("demo -o out", "bands.png"),
        ("demo -o out", "toy.nnrw"),
        ("validate absent -o out", "index.html"),
        ("validate absent -o out", "summary.json"),
        ("validate absent -o out", "plots/errors.pdf"),
        ("kfactor train absent --inputs pt -o new.nnrw --plots out", "fit.png"),
        ("kfactor predict absent t.csv -o new.csv --plots out", "prediction.pdf"),
        ("workflow -o out", "Snakefile"),
    ],
)
def test_a_folder_is_refused_before_any_input_is_read(cli, command, name):
    file = Path("out", name)
    file.parent.mkdir(parents=True)
    file.write_text('{"title": "<!doctype html> My notes"}')
    assert_kept(cli, command, file)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (f"{K_PREDICT} -o t.csv", "t.csv"),
        (f"{K_TRAIN} -o t.csv", "t.csv"),
        ("predict m.nnrw --table t.csv -o link.csv", "link.csv"),
        ("train run -o run/seed1-001.yoda.gz", "run/seed1-001.yoda.gz"),
    ],
)
def test_force_never_replaces_an_input(cli, command, name):
    Path("link.csv").symlink_to("t.csv")
    assert_kept(cli, f"{command} --force", name, "is also an input")


def test_predicted_kfactors_are_told_from_a_table_with_the_same_columns(cli):
    for points in "pt,y\n50,1\n", "pt,y\n200,1\n300,2\n":
        Path("p.csv").write_text(points)
        assert cli("kfactor", "predict", "k.nnrw", "p.csv", "-o", "k.csv").status == 0
    assert_kept(cli, "predict m.nnrw -o k.csv", "k.csv")
    shutil.copyfile("k.csv", "copy.csv")  # it has no receipt, like the tables of version 0.1
    assert_kept(cli, f"{K_PREDICT} -o copy.csv", "copy.csv")
    assert cli("kfactor", "predict", "k.nnrw", "p.csv", "-o", "copy.csv").status == 0
    Path("k.csv").write_text(Path("k.csv").read_text() + "400,1,1.02,0.01\n")
    assert_kept(cli, f"{K_PREDICT} -o k.csv", "k.csv")


@yoda
def test_bands_joined_with_other_histograms_are_kept(cli):
    cli("predict", "m.nnrw", "-o", "all.yoda")
    with Path("all.yoda").open("ab") as joined:
        joined.write(gzip.decompress(Path("run/seed1-001.yoda.gz").read_bytes()))
    assert_kept(cli, "predict m.nnrw -o all.yoda", "all.yoda")


def test_the_api_refuses_alike_and_takes_force():
    model, k_model = nnrw.load("m.nnrw"), kfactor.load("k.nnrw")
    points = kfactor.read_table("t.csv")
    for name, write in [
        ("a.nnrw", model.save),
        ("b.nnrw", k_model.save),
        ("c.csv", lambda path, **force: nnrw.write_bands(model.predict(), path, **force)),
        ("d.csv", lambda path, **force: kfactor.write_predictions(k_model, points, path, **force)),
        ("e.pdf", lambda path, **force: save(Figure(), path.removesuffix(".pdf"), **force)),
    ]:
        Path(name).write_text("notes")
        before = contents()
        for path in name, "":
            with pytest.raises(nnrw.NnrwError):
                write(path)
        assert contents() == before
        write(name, force=True)
        write(name)
    with pytest.raises(nnrw.NnrwError, match="is also an input"):
        kfactor.write_predictions(k_model, points, "t.csv", force=True)


def test_an_empty_file_holds_nothing_to_lose(cli):
    Path("made_by_mktemp.csv").touch()
    assert cli("predict", "m.nnrw", "-o", "made_by_mktemp.csv").status == 0


def test_unmarked_figures_of_the_first_release_are_told_from_a_users():
    for stem, metadata in ("old", {"CreationDate": None}), ("theirs", None):
        Figure().savefig(f"{stem}.png", dpi=150)
        Figure().savefig(f"{stem}.pdf", metadata=metadata)
    assert [is_figure(Path(name)) for name in ("old.png", "old.pdf")] == [True, True]
    assert [is_figure(Path(name)) for name in ("theirs.png", "theirs.pdf")] == [False, False]
    Figure().savefig("talk.pdf", metadata={"Creator": MARK})
    assert not is_figure(Path("talk.pdf"))
    for size, is_ours in ((11.2, 5.8), True), ((6.4, 4.8), False):
        Figure(size).savefig("bands.png", dpi=150)
        assert DEMO_OUTPUT.wrote(Path("bands.png")) == is_ours


def test_a_report_leaves_no_stale_plot_and_keeps_the_users(toy_run):
    validation = nnrw.validate(toy_run, modes=["omission"])
    validation.save("out", plotted=1)
    first = {str(path.relative_to("out")) for path in Path("out").rglob("*.*")}
    assert first <= set(REPORT_OUTPUT.files(Path("out")))
    shutil.copyfile(next(Path("out/plots").glob("*_distribution.png")), "out/plots/1_talk.png")
    Path("out/index.html").write_text("mine")
    with pytest.raises(nnrw.NnrwError, match=r"index\.html"):
        validation.save("out", plotted=0)
    validation.save("out", plotted=0, force=True)
    assert {path.stem for path in Path("out/plots").iterdir()} == {"errors", "q_acc", "1_talk"}
    assert all(map(REPORT_OUTPUT.wrote, Path("out").glob("*.*")))


def test_a_demo_and_a_workflow_can_be_rerun(cli):
    nnrw.demo("out", events=20_000)
    assert all(map(DEMO_OUTPUT.wrote, Path("out").iterdir()))
    assert [cli("workflow", "-o", "out").status for _ in range(2)] == [0, 0]
