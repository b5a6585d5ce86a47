import pytest

from nnrw.base.errors import NnrwError
from nnrw.sherpa.cards import LISTED, read_card
from nnrw.sherpa.design import designed_set

YAML = """\
\ufeff# mine\r
FRAGMENTATION: Off\r
EVENTS: 1e6\r
USERHOOKS: Mine\r
SHOWER:\r
  FS_PT2MIN: 2.0  # tuned\r
VARIATIONS:\r
- {AlphaS(MZ): 0.12}\r
RIVET:\r
  --analyses: [A_1, "B_2:MODE=X"]\r
"""
DAT = """\
\ufeff(run){ EVENTS = 1M; CSS_FS_PT2MIN=2.0 # tuned\r
  % SCALE_VARIATIONS 9,9\r
  SCALE_VARIATIONS 2.,1. \\\r
     0.5,1.; FRAGMENTATION\tOff;\r
}(run);\r
(shower){ CSS_REWEIGHT_SCALE_CUTOFF 5; }(shower)\r
(analysis){ BEGIN_RIVET {\r
  -a A_1 B_2:MODE=X\r
} END_RIVET }(analysis)\r
"""


@pytest.mark.parametrize(("name", "text", "major"), [("c.yaml", YAML, 3), ("c.dat", DAT, 2)])
def test_a_card_as_typed_keeps_its_meaning(tmp_path, name, text, major):
    path = tmp_path / name
    path.write_bytes(text.encode())
    card = read_card(path, major)
    card.set("REWEIGHT_SCALE_CUTOFF", 0, shower=True)
    card.set("EVENTS", None)
    card.add_variations(["alphas:0.11,scale:2", "stretch:4"])
    path.write_text(card.text(), encoding="utf-8")
    card = read_card(path, major)
    assert card.get("FRAGMENTATION") == "Off"
    assert card.get("FS_PT2MIN", shower=True) == "2.0"
    assert card.get("REWEIGHT_SCALE_CUTOFF", shower=True) == "0"
    assert card.text().count("REWEIGHT_SCALE_CUTOFF") == 1
    assert card.get("EVENTS") is None
    assert card.analyses() == ["A_1", "B_2:MODE=X"]
    assert card.get_list(LISTED) == ["alphas:0.11,scale:2", "stretch:4"]
    if major == 3:
        assert card.get("VARIATIONS")[0] == {"AlphaS(MZ)": "0.12"}
        card.add_hooks(["Ours"])
        assert card.get("USERHOOKS") == ["Mine", "Ours"]
    else:
        assert card.get("SCALE_VARIATIONS") == "2.,1. 0.5,1."


@pytest.mark.parametrize("major", [2, 3])
@pytest.mark.parametrize("name", ["thrust", "thrust-hadrons"])
def test_bundled_cards_carry_the_designed_set(name, major):
    card = read_card(name, major)
    assert card.get_list(LISTED) == designed_set()
    assert card.get("REWEIGHT_SCALE_CUTOFF", shower=True) == "0"


@pytest.mark.parametrize(
    ("name", "text", "major", "cause"),
    [
        ("c.yaml", "BEAMS: [11", 3, "not valid YAML"),
        ("c.yaml", "", 3, "key: value"),
        ("c.yaml", "SHOWER: CSS", 3, "SHOWER must hold .*CSS"),
        ("c.yaml", "BEAMS: 11", 2, "a card for Sherpa 3"),
        ("c.dat", "(run){ }(run)", 3, "a card for Sherpa 2.2"),
        ("c.dat", "BEAM_1 11", 2, r"no \(run\)"),
        ("c.dat", "#" * 2**21, 2, "limit"),
    ],
    ids=range(7),
)
def test_bad_cards(tmp_path, name, text, major, cause):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(NnrwError, match=f"{name}: .*{cause}"):
        read_card(tmp_path / name, major)


def test_missing_card_lists_the_bundled_ones():
    with pytest.raises(NnrwError, match="thrust-paper"):
        read_card("trust", 3)


@pytest.mark.parametrize(
    ("name", "text", "kept", "entries"),
    [
        (
            "c.yaml",
            "VARIATIONS: [{AlphaS(MZ): 0.12}, {PDF: NNRW_CURVES/0}, {PDF: NNRW_CURVES/14}]",
            [{"AlphaS(MZ)": "0.12"}],
            ["stretch:4"],
        ),
        (
            "c.dat",
            "(run){ SCALE_VARIATIONS 0.5,1,NNRW_ALPHAS/1125 2,1,MINE 1,1,NNRW_CURVES/3 }(run)",
            ["2,1,MINE"],
            ["alphas:0.1125,scale:0.5", "stretch:4"],
        ),
    ],
)
def test_a_card_that_names_the_former_sets_still_runs(tmp_path, name, text, kept, entries):
    (tmp_path / name).write_text(text, encoding="utf-8")
    card = read_card(tmp_path / name, 3 if name == "c.yaml" else 2)
    card.replace_former_sets(["stretch:4"])
    assert card.get_list("VARIATIONS") + card.get_list("SCALE_VARIATIONS") == kept
    assert card.get_list(LISTED) == entries
