"""What a card says about the set-up: every change counts, and no other spelling does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnrw.base.errors import NnrwError
from nnrw.runs.sherpa_card import CARD_NAMES
from nnrw.runs.sherpa_setup import read_setup

CARDS = {
    3: """\
BEAMS: [11, -11]
BEAM_ENERGIES: 45.6
FRAGMENTATION: None
ME_GENERATORS: [Comix]
ME_QED: {ENABLED: false}
SHOWER: {FS_PT2MIN: 2}
PROCESSES:
- 11 -11 -> 93 93: {Order: {QCD: 0, EW: 2}}
SELECTORS: [[Mass, 93, 93, 20, E_CMS]]
""",
    2: """\
(run){
  BEAM_1 11; BEAM_2 -11; BEAM_ENERGY_1 45.6; BEAM_ENERGY_2 45.6
  FRAGMENTATION Off
  CSS_FS_PT2MIN 2
}(run)
(processes){ Process 11 -11 -> 93 93; Order (0,2); End process }(processes)
(selector){ Mass 93 93 20 E_CMS }(selector)
""",
}


def setup_of(folder, major, *edits):
    text = CARDS[major]
    for old, new in edits:
        assert old in text
        text = text.replace(old, new, 1)
    (folder / CARD_NAMES[major]).write_text(text, encoding="utf-8")
    return read_setup(folder, major)


def changed(folder, major, *edits):
    edited, original = setup_of(folder, major, *edits), setup_of(folder, major)
    names = [name for name, _, _ in edited.differences(original)]
    assert names == [name for name, _, _ in original.differences(edited)]
    return names


def added(major, line):
    return ("BEAMS", f"{line}\nBEAMS") if major == 3 else ("}(run)", f"{line}\n}}(run)")


@pytest.mark.parametrize(
    ("major", "edits"),
    [
        (3, [("45.6", "[45.60, 4.56e1]"), ("None", "Off"), ("[Comix]", "Comix"), ("false", "0")]),
        (3, [("BEAMS: [11, -11]", "BEAM_1: 11\nBEAM_2: -11"), ("11 ->", "11   ->")]),
        (3, [added(3, "TAGS: {E: 45.6}"), ("IES: 45.6", "IES: $(E)")]),
        (3, [added(3, "SHOWER_GENERATOR: CSS\nMI_HANDLER: None"), ("2}", "2.0, KIN_SCHEME: 1}")]),
        (3, [added(3, "ALPHAS(MZ): 0.11\nORDER_ALPHAS: 0"), ("2}", "2, KFACTOR_SCHEME: 0}")]),
        (3, [("2}", "2, SCALE_FACTOR: 2, SCALE_SCHEME: 15, REWEIGHT_SCALE_CUTOFF: 0}")]),
        (3, [added(3, "VARIATIONS: [{PDF: A}]\nUSERHOOKS: [NNRWCouplings, NNRWRivet]")]),
        (3, [added(3, "EVENTS: 5\nRANDOM_SEED: 3\nOUTPUT: 1\nRIVET: {-a: [MC_XS]}")]),
        (3, [added(3, "PSI: {NOPT: 3}"), ("{Order", "{Integration_Error: 0.1, Order")]),
        (2, [("Off", "= None"), ("MIN 2", "MIN=2."), ("(0,2)", "(0, 2)")]),
        (2, [added(2, "CUT:=20; CSS_EVOLUTION_SCHEME 1"), ("93 20", "93 CUT")]),
        (2, [added(2, "CSS_SCALE_FACTOR 2; SCALE_VARIATIONS 2,1; CSS_REWEIGHT 1; EVENTS 1M")]),
        (2, [("FRAGMENTATION Off", ""), ("(sel", "(model){ FRAGMENTATION Off }(model)\n(sel")]),
    ],
    ids=range(13),
)
def test_spellings_defaults_parameters_and_output_change_nothing(tmp_path, major, edits):
    assert changed(tmp_path, major, *edits) == []


@pytest.mark.parametrize(
    ("major", "edit", "name"),
    [
        (3, ("FRAGMENTATION: None\n", ""), "level"),
        (3, ("[11, -11]", "[13, -13]"), "beams"),
        (3, ("45.6", "[45.6, 40]"), "BEAM_ENERGY_2"),
        (3, ("MIN: 2", "MIN: 1"), "SHOWER:FS_PT2MIN"),
        (3, ("-> 93 93", "-> 5 -5"), "PROCESSES:0"),
        (3, ("93, 20", "93, 30"), "SELECTORS"),
        (3, added(3, "PARTICLE_DATA: {5: {Massive: true}}"), "PARTICLE_DATA:5:Massive"),
        (3, added(3, "USERHOOKS: [Veto, NNRWRivet]"), "USERHOOKS"),
        (2, ("Off", "Lund"), "level"),
        (2, ("-> 93 93", "-> 5 -5"), "Process 1"),
        (2, ("93 20", "93 30"), "(selector)"),
        (2, added(2, "MASS[23] 92"), "MASS[23]"),
    ],
)
def test_a_change_is_named(tmp_path, major, edit, name):
    assert changed(tmp_path, major, edit)[0] == name


@given(
    st.from_regex(r"X[A-Z_]{1,12}", fullmatch=True), st.floats(0.1, 1e6), st.sampled_from([2, 3])
)
def test_a_setting_that_nnrw_never_heard_of_counts(tmp_path_factory, name, value, major):
    line = f"{name}{':' * (major == 3)} {value}"
    assert changed(tmp_path_factory.mktemp("card"), major, added(major, line)) == [name]


def test_the_scale_scheme_counts_where_it_changes_the_events(tmp_path):
    one, other = (
        setup_of(tmp_path, 3, ("2}", f"2, EVOLUTION_SCHEME: 0, SCALE_SCHEME: {scheme}}}"))
        for scheme in (14, 15)
    )
    assert list(one.differences(other)) == [("SHOWER:SCALE_SCHEME", "14", "15")]


def test_a_tag_inside_a_tag_counts(tmp_path):
    one, other = (
        setup_of(tmp_path, 2, added(2, f"A:={cut}; B:=2*A"), ("93 20", "93 B")) for cut in (5, 6)
    )
    assert list(one.differences(other)) == [("TAGS:A", "5", "6")]


def test_a_card_of_endless_aliases_is_refused(tmp_path):
    with pytest.raises(NnrwError, match=r"Sherpa\.yaml: .*limit"):
        setup_of(tmp_path, 3, added(3, "A: &a [1, *a]"))
