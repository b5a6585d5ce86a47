"""What users stored must open in every later release. Never regenerate `stored/`; add to it."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import nnrw

STORED = Path(__file__).parent / "stored" / "format1"
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_model_predicts_what_it_did(recipe):
    bands = nnrw.load(STORED / f"{recipe}.nnrw").predict(0.113, 1.3)
    for name, expected in EXPECTED[recipe].items():
        assert getattr(bands, name) == pytest.approx(expected, rel=1e-4)
    assert f"{recipe} recipe" in nnrw.describe(STORED / f"{recipe}.nnrw")


@pytest.mark.yoda
def test_a_run_folder_holds_what_it_did():
    run = nnrw.read_run(STORED / "run")
    assert run.events.entries == 20_000
    assert run.tallies["/NNRW_TOY/N_em"].value.ravel() == pytest.approx(EXPECTED["run"])
    assert len(nnrw.train(run).couplings.variations) == 4


RECORDED = STORED.with_name("format1_setup")
RECORDED_EXPECTED = json.loads((RECORDED / "expected.json").read_text(encoding="utf-8"))


def assert_is_lep_with_hadrons(setup):
    assert (setup.generator, setup.beams) == ("Sherpa 3.0.3", (-11, 11))
    assert (setup.energy, setup.level) == (91.2, "hadron")
    assert setup.settings["HADRON_DECAYS:Max_Proper_Lifetime"] == "300"


def test_a_model_keeps_its_setup():
    model = nnrw.load(RECORDED / "default.nnrw")
    assert_is_lep_with_hadrons(model.couplings.setup)
    assert model.predict(0.115).value == pytest.approx(RECORDED_EXPECTED["value"], rel=1e-4)
    assert "91.2 GeV, hadron level" in nnrw.describe(RECORDED / "default.nnrw")


@pytest.mark.yoda
def test_a_run_folder_keeps_its_setup_and_its_jobs_their_seeds():
    run = nnrw.read_run(RECORDED / "run")
    assert_is_lep_with_hadrons(run.couplings.setup)
    assert (run.events.entries, len(run.seeds)) == (2000, 2)
    values = run.tallies["/ALEPH_1991_I319520/d01-x01-y01"].value
    assert values.ravel() == pytest.approx(RECORDED_EXPECTED["run"], rel=1e-5)


@pytest.mark.parametrize(
    "path",
    sorted(STORED.parent.glob("format1*/*.nnrw")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_a_model_of_format_1_is_saved_as_format_2_and_loses_nothing(path, tmp_path):
    old = nnrw.load(path)
    old.save(tmp_path / "new.nnrw")
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(tmp_path / "new.nnrw") as after:
        first, second = (json.loads(file.read("header.json")) for file in (before, after))
        assert {before.read(name) for name in before.namelist()[1:]} <= {
            after.read(name) for name in after.namelist()
        }
    assert (first["format"], second["format"], second["couplings"]["format"]) == (1, 2, 2)
    for key in "observables", "provenance":
        assert first[key] == second[key]
    assert first["couplings"]["variations"] == second["couplings"]["variations"]
    assert np.array_equal(nnrw.load(tmp_path / "new.nnrw").central(0.115), old.central(0.115))


@pytest.mark.yoda
def test_a_run_folder_of_format_1_takes_more_events_and_runs_at_another_cutoff(tmp_path):
    folder = shutil.copytree(STORED / "run", tmp_path / "run")
    points = nnrw.read_couplings(folder / "couplings.yaml").variations.values()
    nnrw.Toy([(one.alphas_mz, one.scale) for one in points]).write(folder, 10_000, 7, files=1)
    assert nnrw.read_run(folder).events.entries == 30_000
    model = nnrw.train([STORED / "run", nnrw.Toy((), cutoff=1.5).run(2000, seed=5)])
    assert model.parameters["cutoff"].trained == (1, 1.5)


PLAIN = STORED.with_name("format2")
PLAIN_EXPECTED = json.loads((PLAIN / "expected.json").read_text(encoding="utf-8"))


def test_a_model_keeps_its_plain_parameter():
    bands = nnrw.load(PLAIN / "default.nnrw").predict(0.115, parameters={"cutoff": 1.3})
    for name, expected in PLAIN_EXPECTED.items():
        assert getattr(bands, name) == pytest.approx(expected, rel=1e-4)


@pytest.mark.yoda
def test_run_folders_keep_their_plain_parameter():
    assert "cutoff: trained from 0.6 to 1.6" in nnrw.describe(PLAIN / "runs")
