"""Choosing histograms by pattern, under either of an analysis's names."""

import dataclasses
import subprocess
import sys

import pytest

from nnrw.base.errors import NnrwError
from nnrw.histograms.analysis_names import current_name, former_name
from nnrw.histograms.selection import Selection

OLD, NEW = "ALEPH_2004_S5765862", "ALEPH_2004_I636645"


def test_a_string_is_one_pattern():
    assert Selection("lead").choose(["/A/t_lead", "/A/delta"], "run") == ["/A/t_lead"]
    assert Selection().choose(["/A/x"], "run") == Selection("").choose(["/A/x"], "run") == ["/A/x"]


def test_every_pattern_must_be_valid_and_match():
    with pytest.raises(NnrwError, match="run: has no path that matches trust"):
        Selection(["lead", "trust"]).choose(["/A/t_lead", "/A/thrust"], "run")
    with pytest.raises(NnrwError, match="not a regular expression"):
        Selection("(")


def test_a_run_in_memory(toy_run):
    (path,) = toy_run.selected(Selection("N_em")).tallies
    assert path.endswith("/N_em")
    assert len(toy_run.tallies) > 1


def test_a_pattern_that_matches_only_what_was_skipped(toy_run):
    run = dataclasses.replace(toy_run, skipped={"/NNRW_TOY/dots": "its points overlap"})
    assert run.selected(Selection("TOY")).skipped == run.skipped
    with pytest.raises(NnrwError, match="dots is skipped: its points overlap"):
        run.selected(Selection(["N_em", "dots"]))


@pytest.mark.rivet
def test_every_alias_that_rivet_knows():
    import rivet

    aliases = rivet.AnalysisLoader.analysisNameAliases()
    assert len(aliases) > 100
    for old, new in aliases.items():
        assert (current_name(old), current_name(new)) == (new, new)
        assert (former_name(new), former_name(old)) == (old, old)


@pytest.mark.rivet
@pytest.mark.parametrize("stored", [OLD, NEW])
@pytest.mark.parametrize("asked", [OLD, NEW])
def test_either_name_selects_either(stored, asked):
    paths = [f"/{stored}:ENERGY=91.2/d54-x01-y01", f"/{stored}/d01-x01-y01", "/MC_JETS/n"]
    assert Selection(f"^/{asked}:.*d54").choose(paths, "run") == paths[:1]
    assert Selection(asked.rpartition("_")[2]).choose(paths, "run") == paths[:2]
    assert Selection(f"^(?!.*{asked})").choose(paths, "run") == paths[2:]
    assert current_name("/RAW" + paths[0]) == f"/RAW/{NEW}:ENERGY=91.2/d54-x01-y01"


def test_unknown_names_stay():
    assert current_name("/MINE_2004_S1234567/x") == "/MINE_2004_S1234567/x"
    assert former_name("/MINE_2004_I123/x") == "/MINE_2004_I123/x"


def test_rivet_is_not_loaded_for_current_names():
    program = (
        "import sys; from nnrw.histograms.selection import Selection;"
        f"assert not Selection('{NEW}/d54')('/{NEW}/d01'); assert 'rivet' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
