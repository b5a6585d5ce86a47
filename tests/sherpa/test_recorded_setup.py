"""The recorded set-up against Sherpa's own account of its settings."""

import pytest

from nnrw.inputs.couplings_file import read_couplings
from nnrw.runs.run_folder import folder_couplings
from nnrw.runs.sherpa_setup import DEFAULTS, read_report
from nnrw.sherpa.build import HOOKS
from nnrw.sherpa.cards import read_card


@pytest.mark.sherpa
def test_sherpa3_reports_the_listed_defaults(sherpa3):
    assert DEFAULTS[3].items() <= read_report(sherpa3.prepared / "sherpa")[2].items()


@pytest.mark.sherpa2
def test_sherpa2_makes_the_same_events_with_the_listed_defaults(sherpa2, by_hand):
    events = []
    for spelled in False, True:
        card = read_card(sherpa2.card, 2)
        card.remove_variations()
        for key, value in DEFAULTS[2].items():
            card.set(key, {"ME_QED": "On"}.get(key, value) if spelled else None)
        result = by_hand(sherpa2, card, "-e", "3", "EVT_OUTPUT=3", "DECAYMODEL=Off")[1]
        events.append([line for line in result.stdout.splitlines() if line.startswith("[")])
    assert len(events[0]) > 30
    assert events[0] == events[1]


@pytest.mark.sherpa
def test_a_run_by_hand_has_the_setup_that_sherpa_used(sherpa3, by_hand):
    card = read_card(sherpa3.card, 3)
    card.remove_variations()
    card.add_hooks(HOOKS)
    card.set("BEAM_ENERGIES", "91.2/2")
    card.set("GF", "1.16639e-5")  # its default, which only the report knows
    folder, _ = by_hand(sherpa3, card, "-e", "1", "SHOWER: {KIN_SCHEME: 0}")
    prepared = read_couplings(sherpa3.prepared / "couplings.yaml").setup
    differences = folder_couplings(folder).setup.differences(prepared)
    assert list(differences) == [("SHOWER:KIN_SCHEME", "0", "the default")]
