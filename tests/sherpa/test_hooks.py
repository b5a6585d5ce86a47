import gzip
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from nnrw import NnrwError
from nnrw.inputs.couplings_file import read_couplings
from nnrw.inputs.joined import Inputs
from nnrw.inputs.running import Curves, coupling
from nnrw.inputs.smoothing import smoothed
from nnrw.sherpa.build import HOOKS
from nnrw.sherpa.cards import read_card
from nnrw.sherpa.design import designed_set


def quick_card(sherpa, hooks=HOOKS, entries=()):
    card = read_card(sherpa.card, sherpa.major)
    card.remove_variations()
    card.add_hooks(hooks)
    if entries:
        card.add_variations(entries)
    return card


def test_every_variation_is_dumped_under_its_own_name(sherpa):
    couplings = read_couplings(sherpa.prepared / "couplings.yaml")
    assert couplings.shower.reweight_cutoff == 0
    np.testing.assert_allclose(couplings.mu2, np.geomspace(1, 91.2**2, 60))
    labels = [(v.alphas_mz, v.scale) for v in couplings.variations.values()]
    entries = [dict(field.split(":") for field in entry.split(",")) for entry in designed_set()]
    assert labels == [
        (pytest.approx(0.118 + float(entry.get("shift", 0))), float(entry.get("scale", 1)))
        if entry.keys() <= {"shift", "scale"}
        else (None, None)
        for entry in entries
    ]


def test_free_form_curves_are_what_their_entries_say(sherpa):
    run = read_couplings(sherpa.prepared / "couplings.yaml")
    bare = replace(run.shower, scale_scheme=0)
    for name, shower, point in [
        ("stretch4", bare, (0.118, 4)),
        ("shift0.012_stretch0.25", bare, (0.13, 0.25)),
        ("shift0.016_loops-1_stretch1.1", replace(bare, loops=1), (0.134, 1.1)),
    ]:
        expected = coupling(shower, run.mu2, *point) / run.coupling
        assert run.variations[f"CURVE={name}"].q_acc == pytest.approx(expected, rel=1e-6)
    bump = run.variations["CURVE=bump-0.25_at150_width1.2"].q_acc
    assert (bump[0], bump.min()) == pytest.approx((1, np.exp(-0.25)), rel=1e-3)


def test_the_designed_set_covers_what_it_was_designed_for(sherpa):
    run = smoothed(read_couplings(sherpa.prepared / "couplings.yaml"))
    others = [
        coupling(replace(run.shower, **change), run.mu2, 0.118) / run.coupling
        for change in ({"loops": 1}, {"loops": 3}, {"cmw": False})
    ]
    inputs = Inputs(run)
    inputs.values(inputs.query(q_acc=np.vstack([run.q_acc, *others, (run.mu2 / 100) ** -0.01])))
    for alphas, scale in product((0.112, 0.118, 0.124), (0.25, 1, 4)):
        for kind in inputs, Inputs(run, compensated=False):
            assert kind.covers({"alphas": alphas, "scale": scale})
    for point in (0.118, 54.0), (0.094, 1.0), (0.145, 1.0):
        with pytest.raises(NnrwError, match="far outside"):
            inputs.values(inputs.query(q_acc=Curves(run).q_acc(*point)))


def test_q_acc_is_the_ratio_of_two_separate_runs(sherpa, by_hand):
    varied = read_couplings(sherpa.prepared / "couplings.yaml")
    simultaneous = [v for v in varied.variations.values() if v.scale not in (None, 1)]
    for variation in simultaneous[4], simultaneous[-1]:
        card = quick_card(sherpa, ["NNRWCouplings"])
        card.set("ALPHAS(MZ)", variation.alphas_mz)
        card.set("SCALE_FACTOR", variation.scale, shower=True)
        folder, _ = by_hand(sherpa, card, "-e", "1")
        plain = read_couplings(folder / "couplings.yaml")
        assert (plain.alphas_mz, plain.scale) == (variation.alphas_mz, variation.scale)
        assert plain.variations == {}
        np.testing.assert_allclose(variation.q_acc, plain.coupling / varied.coupling, 1e-9)


def test_only_the_overestimate_changes_events_and_random_numbers(sherpa, by_hand):
    records = []
    for hooks, entries in (["None"], ()), (HOOKS, ()), (HOOKS, ["scale:0.25", "shift:0.004"]):
        card = quick_card(sherpa, hooks, entries)
        card.set("NNRW_OVERESTIMATE", 1 if entries else None)
        folder, result = by_hand(sherpa, card, "-e", "30", "EVT_OUTPUT=3", "DEBUG_INTERVAL=29")
        momenta = [line for line in result.stdout.splitlines() if line.startswith("[")]
        assert len(momenta) > 300
        records.append((momenta, (folder / "random.29.dat").read_bytes()))
    assert records[0] == records[1] == records[2]


@pytest.mark.sherpa
def test_no_variation_below_the_reweighting_cutoff(sherpa3, by_hand):
    card = quick_card(sherpa3, ["NNRWCouplings"], ["alphas:0.108"])
    card.set("REWEIGHT_SCALE_CUTOFF", None, shower=True)
    couplings = read_couplings(by_hand(sherpa3, card, "-e", "1")[0] / "couplings.yaml")
    assert couplings.shower.reweight_cutoff == 5
    q_acc = couplings.variations["ASMZ=0.108__MUR2=1"].q_acc
    np.testing.assert_array_equal(q_acc == 1, couplings.mu2 < 5)


@pytest.mark.sherpa
def test_repeated_variations_get_their_own_weights(sherpa3, by_hand):
    card = quick_card(sherpa3)
    card.set("VARIATIONS", [{"AlphaS(MZ)": "0.11"}, {"AlphaS(MZ)": "0.11"}])
    folder, _ = by_hand(sherpa3, card, "-e", "5")
    names = read_couplings(folder / "couplings.yaml").variations
    text = gzip.decompress((folder / "events.yoda.gz").read_bytes()).decode()
    assert len(names) == 2
    assert all(f"/NNRW_THRUST/thrust[{name}]" in text for name in names)


def assert_refused(folder, result, reason):
    assert result.returncode == 1
    assert reason in result.stdout.splitlines()[-1]
    assert not (folder / "couplings.yaml").exists()
    assert not list(folder.glob("*events.yoda*"))


@pytest.mark.parametrize(
    ("key", "value", "shower", "reason"),
    [
        ("SHOWER_GENERATOR", "Dire", False, "only CSS"),
        ("NNRW_OVERESTIMATE", 0.5, False, "from 1 to 20"),
    ],
)
def test_refuses_a_shower_it_cannot_describe(sherpa, by_hand, key, value, shower, reason):
    card = quick_card(sherpa, entries=["scale:2"])
    card.set(key, value, shower)
    assert_refused(*by_hand(sherpa, card, "-e", "5"), reason)


@pytest.mark.sherpa
@pytest.mark.parametrize(
    ("key", "shower"), [("REWEIGHT", True), ("REWEIGHT_SPLITTING_ALPHAS_SCALES", False)]
)
def test_refuses_a_variation_that_misses_the_shower(sherpa3, by_hand, key, shower):
    card = quick_card(sherpa3)
    card.set("VARIATIONS", [{"ScaleFactors": {"MuR2": "2"}}])
    card.set(key, 0, shower)
    assert_refused(*by_hand(sherpa3, card, "-e", "5"), "misses the shower")


@pytest.mark.sherpa
def test_a_card_variation_has_the_cap_of_a_separate_run(sherpa3, by_hand):
    """Sherpa's own would keep the cap of the first variation with that alphaS."""
    card = quick_card(sherpa3, ["NNRWCouplings"])
    card.set("VARIATIONS", [{"ScaleFactors": {"MuR2": s}} for s in ("0.5", "1.5")])
    run = read_couplings(by_hand(sherpa3, card, "-e", "1")[0] / "couplings.yaml")
    expected = coupling(run.shower, run.mu2, 0.118, 1.5) / run.coupling
    assert run.variations["ASMZ=0.118__MUR2=1.5"].q_acc == pytest.approx(expected, rel=1e-9)


@pytest.mark.sherpa2
def test_refuses_a_coupling_that_stops_above_the_cutoff(sherpa2, by_hand):
    card = quick_card(sherpa2)
    card.set("ALPHAS_FREEZE_MODE", None, shower=True)
    assert_refused(*by_hand(sherpa2, card, "-e", "5"), "set CSS_ALPHAS_FREEZE_MODE 1")


@pytest.mark.sherpa
def test_refuses_a_varied_lepton_pdf(sherpa3, by_hand):
    card = quick_card(sherpa3)
    card.set("PDF_LIBRARY", None)
    card.set("VARIATIONS", [{"ScaleFactors": {"MuF2": "4"}}])
    assert_refused(*by_hand(sherpa3, card, "-e", "5"), "or a PDF")


@pytest.mark.sherpa
def test_refuses_proton_beams(sherpa3, by_hand):
    card = quick_card(sherpa3)
    card.set("BEAMS", 2212)
    card.set("ALPHAS", {"USE_PDF": "0"})
    card.set("PDF_LIBRARY", "NNPDFSherpa")
    card.set("PDF_SET", "NNPDF31_nnlo_as_0118_mc")
    card.set("MPI_PDF_LIBRARY", "NNPDFSherpa")
    card.set("MPI_PDF_SET", "NNPDF31_nnlo_as_0118_mc")
    card.set("PROCESSES", [{"2 -2 -> 11 -11": {"Order": {"QCD": "0", "EW": "2"}}}])
    card.set("SELECTORS", [["Mass", "11", "-11", "20", "E_CMS"]])
    assert_refused(*by_hand(sherpa3, card, "-e", "5"), "a beam holds partons")


def test_curves_work_with_qed_radiation_from_the_beams(sherpa, tmp_path):
    card = sherpa.write_card(tmp_path / sherpa.card.name, PDF_LIBRARY=None)
    sherpa.nnrw("run", card, "--prepare-only", "-o", tmp_path / "run")
    assert "PDFE" in (tmp_path / "run/logs/check.log").read_text(encoding="utf-8").upper()
