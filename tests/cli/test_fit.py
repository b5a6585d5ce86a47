import json

import numpy as np
import pytest

from nnrw import Toy
from nnrw.base.table import read_table
from nnrw.inputs.couplings_file import write_couplings


@pytest.fixture(scope="module")
def model(toy_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.nnrw"
    toy_model.save(path)
    return path


@pytest.mark.yoda
def test_a_run_folder_and_its_job_file_are_the_same_data(cli, model, tmp_path):
    run, out = tmp_path / "run", tmp_path / "fit"
    Toy(variations=(), alphas_mz=0.114).write(run, 50_000, seed=3, files=1)
    options = "--select", "N_em", "--range", "N_em:0.5:", "-o", out
    assert (
        cli("fit", model, "--data", run, "--free", "alphas", "--free", "scale", *options).status
        == 0
    )
    assert (out / "contour.png").exists()
    results = []
    for data in run, run / "seed3-001.yoda.gz":
        outcome = cli("fit", model, "--data", data, *options)
        results.append(json.loads((out / "fit.json").read_text(encoding="utf-8")))
    assert "alphaS(mZ) = 0.11" in outcome.out
    first, second = (result["alphas_mz"] for result in results)
    assert first["value"] == pytest.approx(second["value"], abs=1e-6)
    assert first["error"] == pytest.approx(second["error"], rel=1e-3)
    assert abs(first["value"] - 0.114) < 3 * first["error"]
    assert results[0]["ndf"] == 6
    plots = {path.stem for path in out.glob("*.png")}
    assert plots == {"profile", "best_fit_NNRW_TOY_N_em"}, "the first fit's contour must be gone"


@pytest.mark.rivet
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "Rivet's reference data: has no data for /NNRW_TOY/t_lead"),
        (("--data", "absent.yoda"), "absent.yoda: no such file"),
        (("--range", "0.7-0.9"), "is not LOW:HIGH"),
    ],
)
def test_a_refused_fit_writes_nothing(cli, model, tmp_path, arguments, words):
    outcome = cli("fit", model, *arguments, "-o", tmp_path / "fit")
    assert outcome.status
    assert words in outcome.err
    assert not list(tmp_path.iterdir())


def test_envelope_of_a_range_and_a_list(cli, model, toy_model, tmp_path):
    out = tmp_path / "envelope.csv"
    outcome = cli("predict", model, "--alphas", "0.114:0.120", "--scale", "2,0.5", "-o", out)
    assert "18 variations around alphaS(mZ) = 0.117, scale factor = 1" in outcome.out
    table = read_table(out)
    value, grid = table.column("value"), np.meshgrid(np.linspace(0.114, 0.12, 9), [0.5, 2])
    members = np.vstack([toy_model.central(grid[0].ravel(), grid[1].ravel()), value])
    assert value == pytest.approx(toy_model.central(0.117), rel=1e-5)
    assert value + table.column("envelope_down") == pytest.approx(members.min(axis=0))
    assert value + table.column("envelope_up") == pytest.approx(members.max(axis=0))


@pytest.mark.yoda
def test_envelope_of_a_couplings_file_is_one_yoda_object_a_histogram(
    cli, model, toy_model, tmp_path
):
    import yoda.core

    couplings, out = tmp_path / "couplings.yaml", tmp_path / "envelope.yoda"
    write_couplings(Toy(variations=[(0.116, 1.0), (0.121, 1.0)]).couplings(), couplings)
    assert cli("predict", model, "--couplings", couplings, "--envelope", "-o", out).status == 0
    objects = yoda.core.read(str(out))
    assert set(objects) == set(toy_model.bins.slices)
    first = objects["/NNRW_TOY/N_em"].bin(1)
    low, high = toy_model.central([0.121, 0.116])[:, 8]
    assert first.errDownUp("envelope") == pytest.approx(
        (low - first.val(), high - first.val()), rel=1e-4
    )
    assert objects["/NNRW_TOY/N_em"].annotation("ErrorBand")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--alphas", "0.120:0.116"), "rising range"),
        (("--alphas", "0.116,"), "is not a number"),
        (("--alphas", "0,118"), "decimal point"),
        (("--scale", "0,5"), "decimal point"),
        (("--alphas", "0.118,0.12,0.16"), "0.16 is far outside"),
        (("--alphas", "0.118", "--envelope"), "needs variations"),
    ],
)
def test_bad_envelopes(cli, model, tmp_path, arguments, words):
    outcome = cli("predict", model, *arguments, "-o", tmp_path / "out.csv")
    assert outcome.status
    assert words in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.yoda
def test_a_fit_replaces_only_a_fit(cli, model, tmp_path):
    data, out = tmp_path / "data.yoda", tmp_path / "fit"
    assert cli("predict", model, "--alphas", "0.115", "-o", data).status == 0
    out.mkdir()
    (out / "profile.png").write_bytes(b"a talk's figure")
    command = "fit", model, "--data", data, "--select", "N_em", "-o", out
    outcome = cli(*command)
    assert outcome.status
    assert "profile.png" in outcome.err
    assert [path.read_bytes() for path in out.iterdir()] == [b"a talk's figure"]
    assert cli(*command, "--force").status == 0
    assert cli(*command).status == 0
