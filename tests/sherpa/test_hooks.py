import gzip

import numpy as np
import pytest

from nnrw.inputs.couplings_file import read_couplings
from nnrw.sherpa.build import HOOKS
from nnrw.sherpa.cards import CardVariation, read_card
from nnrw.sherpa.design import DESIGN


def quick_card(sherpa, hooks=HOOKS, points=()):
    card = read_card(sherpa.card, sherpa.major)
    card.remove_variations()
    card.add_hooks(hooks)
    if points:
        card.add_variations(points, 0)
    return card


def test_every_variation_is_dumped_under_its_own_name(sherpa):
    couplings = read_couplings(sherpa.prepared / "couplings.yaml")
    assert couplings.shower.reweight_cutoff == 0
    np.testing.assert_allclose(couplings.mu2, np.geomspace(1, 91.2**2, 60))
    labels = [(v.alphas_mz, v.scale) for v in couplings.variations.values()]
    points = [(point.alphas_mz, point.scale) for point in DESIGN.variations(0.118)]
    assert labels == points + [(None, None)] * len(DESIGN.curves)


def test_q_acc_is_the_ratio_of_two_separate_runs(sherpa, by_hand):
    varied = read_couplings(sherpa.prepared / "couplings.yaml")
    simultaneous = [v for v in varied.variations.values() if v.scale not in (None, 1)]
    for variation in simultaneous[0], simultaneous[-1]:
        card = quick_card(sherpa, ["NNRWCouplings"])
        card.set("ALPHAS(MZ)", variation.alphas_mz)
        card.set("SCALE_FACTOR", variation.scale, shower=True)
        folder, _ = by_hand(sherpa, card, "-e", "1")
        plain = read_couplings(folder / "couplings.yaml")
        assert (plain.alphas_mz, plain.scale) == (variation.alphas_mz, variation.scale)
        assert plain.variations == {}
        # Sherpa 2.2 interpolates a table.
        tolerance = 1e-9 if sherpa.major == 3 else 2e-3
        np.testing.assert_allclose(variation.q_acc, plain.coupling / varied.coupling, tolerance)


def test_hooks_change_no_event_and_no_random_number(sherpa, by_hand):
    records = []
    for hooks in ["None"], HOOKS:
        card = quick_card(sherpa, hooks, DESIGN.variations(0.118)[:2])
        folder, result = by_hand(sherpa, card, "-e", "30", "EVT_OUTPUT=3", "DEBUG_INTERVAL=29")
        momenta = [line for line in result.stdout.splitlines() if line.startswith("[")]
        assert len(momenta) > 300
        records.append((momenta, (folder / "random.29.dat").read_bytes()))
    assert records[0] == records[1]


@pytest.mark.sherpa
def test_no_variation_below_the_reweighting_cutoff(sherpa3, by_hand):
    card = quick_card(sherpa3, ["NNRWCouplings"], [CardVariation(0.108, 1)])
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
        ("REWEIGHT", 0, True, "misses the shower"),
        ("REWEIGHT_SPLITTING_ALPHAS_SCALES", 0, False, "misses the shower"),
    ],
)
def test_refuses_a_shower_it_cannot_describe(sherpa, by_hand, key, value, shower, reason):
    point = next(point for point in DESIGN.variations(0.118) if point.scale != 1)
    card = quick_card(sherpa, points=[point])
    card.set(key, value, shower)
    assert_refused(*by_hand(sherpa, card, "-e", "5"), reason)


@pytest.mark.sherpa
def test_refuses_a_negative_coupling(sherpa3, by_hand):
    card = quick_card(sherpa3, points=[CardVariation(0.124, 0.1)])
    assert_refused(*by_hand(sherpa3, card, "-e", "5"), "not positive at 1 GeV^2")


@pytest.mark.sherpa2
def test_refuses_a_coupling_that_stops_above_the_cutoff(sherpa2, by_hand):
    card = quick_card(sherpa2)
    card.set("ALPHAS_FREEZE_MODE", None, shower=True)
    assert_refused(*by_hand(sherpa2, card, "-e", "5"), "set CSS_ALPHAS_FREEZE_MODE 1")


@pytest.mark.sherpa
def test_refuses_a_varied_matrix_element(sherpa3, by_hand):
    card = quick_card(sherpa3, points=[CardVariation(0.11, 1)])
    card.set("PROCESSES", [{"11 -11 -> 1 -1 21": {"Order": {"QCD": "1", "EW": "2"}}}])
    card.set("SELECTORS", [["Mass", "1", "21", "20", "E_CMS"], ["Mass", "-1", "21", "20", "E_CMS"]])
    assert_refused(*by_hand(sherpa3, card, "-e", "5"), "also changes the matrix element")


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
    assert "PDFE" in (tmp_path / "run/logs/variations.log").read_text(encoding="utf-8").upper()


@pytest.mark.sherpa
def test_scale_scheme_15_gives_the_default_events_with_the_missing_weights(sherpa3, by_hand):
    import yoda

    sums = {}
    for scheme in None, 15:
        card = quick_card(sherpa3, ["NNRWRivet"], [CardVariation(0.108, 1)])
        card.set("SCALE_SCHEME", scheme, shower=True)
        folder, _ = by_hand(sherpa3, card, "-e", "1000")
        sums[scheme] = yoda.read(str(folder / "events.yoda.gz"))
    nominal, varied = "/NNRW_THRUST/thrust", "/RAW/_EVTCOUNT[ASMZ=0.108__MUR2=1]"
    np.testing.assert_array_equal(sums[None][nominal].vals(), sums[15][nominal].vals())
    assert 0.97 < sums[15][varied].sumW() / sums[None][varied].sumW() < 0.999
