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
