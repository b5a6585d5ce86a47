"""What users stored must open in every later release. Never regenerate `stored/`; add to it."""

import json
from pathlib import Path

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
