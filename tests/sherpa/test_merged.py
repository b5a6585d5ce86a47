"""Merged and NLO samples from the real Sherpa."""

import numpy as np
import pytest
from scipy import stats

import nnrw
from nnrw.sherpa import Setup, generate, prepare
from nnrw.sherpa.cards import read_card

pytestmark = [pytest.mark.sherpa, pytest.mark.rivet]
THRUST, CROSS_SECTION = "/NNRW_THRUST/thrust", "/_XSEC"
FALSE_ALARM = 1e-4
MAX_PULL = stats.norm.isf(FALSE_ALARM / 2)
QUICK = {"INTEGRATION_ERROR": 0.5, "PSI": {"ITMIN": "600", "NOPT": "3", "MAXOPT": "1"}}
NLO = {"NLO_Mode": "MC@NLO", "NLO_Order": {"QCD": "1", "EW": "0"}, "ME_Generator": "Amegic"}
NLO |= {"RS_ME_Generator": "Comix", "Loop_Generator": "Internal"}
ORDER = {"Order": {"QCD": "0", "EW": "2"}}
MEPS_AT_NLO = [{"11 -11 -> 93 93 93{1}": {**ORDER, "CKKW": "9", "2->2": NLO}}]


def p_value(bands, tally):
    used = tally.entries >= 100
    pulls = (bands.value - tally.value[0])[used] / np.hypot(bands.total_error, tally.error[0])[used]
    assert len(pulls) > 15
    return stats.chi2.sf(pulls @ pulls, len(pulls))


def closed_model(sherpa3, folder, name, alphas_mz, scale):
    """Train on a bundled card, and meet a plain run that the nominal misses."""
    card = sherpa3.write_card(folder / "card.yaml", name, **QUICK)
    generate(Setup(card), folder / "weights", 16_000, single_job=True)
    generate(
        Setup(card, alphas_mz=alphas_mz, scale=scale), folder / "plain", 16_000, single_job=True
    )
    model, plain = nnrw.train(folder / "weights"), nnrw.read_run(folder / "plain")
    assert plain.couplings.nominal == {"alphas": alphas_mz, "scale": scale, "me_scale": scale}
    bands = model.predict(alphas_mz, scale)
    assert p_value(bands[THRUST], plain.tallies[THRUST]) > FALSE_ALARM
    assert p_value(model.predict()[THRUST], plain.tallies[THRUST]) < FALSE_ALARM
    total, predicted = plain.tallies[CROSS_SECTION], bands[CROSS_SECTION]
    error = np.hypot(total.error[0], predicted.total_error)
    assert abs(predicted.value - total.value[0]) < MAX_PULL * error
    # A free-form curve reaches the hardest emission too. This one is a fifth lower at hard scales.
    lowered = model.queries.of_variations(model.couplings, ["CURVE=bump-0.25_at2000_width1.5"])
    tail = model.predict(**lowered)[THRUST].value[0, :20].sum()
    assert 0.8 < tail / model.predict()[THRUST].value[:20].sum() < 0.92
    fit = nnrw.fit(model, plain, scale=scale)
    assert list(fit.histograms) == [THRUST]
    assert abs(fit.alphas_mz.value - alphas_mz) < MAX_PULL * fit.alphas_mz.error < 0.004
    return model


def test_a_merged_prediction_meets_a_plain_run(sherpa3, tmp_path):
    model = closed_model(sherpa3, tmp_path, "thrust-merged", 0.128, 0.7)
    # Two fifths of the cross section have a jet, whose coupling rises by a fifth at mu/2.
    assert 1.06 < model.predict(parameters={"me_scale": 0.25})[CROSS_SECTION].ratio < 1.12


def test_an_nlo_prediction_meets_a_plain_run(sherpa3, tmp_path):
    """Without the matched emission's weight, the fit finds alphaS far above the run's."""
    model = closed_model(sherpa3, tmp_path, "thrust-nlo", 0.126, 1.5)
    assert (tmp_path / "weights" / "sherpa" / "Process" / "Amegic" / "lib").is_dir()
    # The cross section is the Born one times 1 + alphaS(mu)/pi, and alphaS(2 mZ) is 0.1069.
    for point, coupling in ((0.108, 1.0), 0.108), ((0.118, 4.0), 0.1069):
        ratio = model.predict(*point)[CROSS_SECTION].ratio
        assert ratio - 1 == pytest.approx((coupling - 0.118) / (np.pi + 0.118), rel=0.25)


def test_unweighted_meps_at_nlo_with_the_cards_own_variation(sherpa3, tmp_path):
    card = sherpa3.write_card(
        tmp_path / "card.yaml",
        "thrust-nlo",
        PROCESSES=MEPS_AT_NLO,
        EVENT_GENERATION_MODE="PartiallyUnweighted",
        KFACTOR="VAR{1.2}",
        VARIATIONS=[{"AlphaS(MZ)": "0.112", "ScaleFactors": {"MuR2": "2"}}],
        NNRW_VARIATIONS=["alphas:0.112,scale:2,me:1", "me:1.000001"],
        **QUICK,
    )
    generate(Setup(card, variations="card"), tmp_path / "run", 300)
    run = nnrw.read_run(tmp_path / "run")
    assert [point["me_scale"] for point in run.couplings.points.values()][:2] == [2, 1]
    nominal, own, shower_alone, same = run.tallies[THRUST].value
    assert same == pytest.approx(nominal, rel=1e-3)
    assert own != pytest.approx(shower_alone, rel=1e-2)


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({"MEPS": {"NLO_COUPLING_MODE": "3"}}, {}, "no weight can follow an odd MEPS: NLO_COUPL"),
        ({"KFACTOR": "VAR{MU_R2/100}"}, {}, "no weight can follow KFACTOR"),
        ({"COUPLINGS": "Alpha_QCD 0"}, {}, "no weight can follow COUPLINGS"),
        ({"QCUT_VARIATIONS": ["2"]}, {}, "variations of the merging cut"),
        ({"SCALES": "METS{MU_F2}{100}{MU_Q2}"}, {"scale": 2}, "no setting multiplies the scale"),
    ],
    ids=["coupling mode", "k-factor", "couplings", "merging cut", "fixed scale"],
)
def test_what_no_weight_can_follow_is_refused_by_name(sherpa3, tmp_path, settings, options, cause):
    one_jet = [{"11 -11 -> 93 93 93{1}": {**ORDER, "CKKW": "9"}}]
    card = sherpa3.write_card(tmp_path / "c.yaml", "thrust-merged", PROCESSES=one_jet, **settings)
    with pytest.raises(nnrw.NnrwError, match=cause):
        prepare(Setup(card, **options), tmp_path / "run")
    assert not (tmp_path / "run" / "logs" / "integration.log").exists()


def test_a_shower_alone_has_no_matrix_element_scale(sherpa3, tmp_path):
    with pytest.raises(nnrw.NnrwError, match="has no matrix element's scale factor"):
        prepare(Setup(sherpa3.card, me_scale=2), tmp_path / "run")


@pytest.mark.parametrize(
    ("asked", "expected"),
    [({"scale": 6}, (6, 2)), ({"me_scale": 4}, (1.5, 4)), ({"scale": 2, "me_scale": 1}, (2, 1))],
)
def test_a_plain_run_has_the_scales_that_were_asked_for(
    sherpa3, by_hand, tmp_path, asked, expected
):
    path = sherpa3.write_card(
        tmp_path / "c.yaml",
        "thrust-merged",
        {"SCALE_FACTOR": "6/2"},
        PROCESSES=[{"11 -11 -> 93 93 93{1}": {**ORDER, "CKKW": "9"}}],
        RENORMALIZATION_SCALE_FACTOR=0.5,
        **QUICK,
    )
    folder, _ = by_hand(sherpa3, Setup(path, **asked).final_card(matrix_element=True), "-e", "1")
    nominal = nnrw.read_couplings(folder / "couplings.yaml").nominal
    assert (nominal["scale"], nominal["me_scale"]) == pytest.approx(expected)


def test_the_bundled_cards_take_sherpa_3():
    with pytest.raises(nnrw.NnrwError, match="thrust-nlo: takes Sherpa 3"):
        read_card("thrust-nlo", 2)
