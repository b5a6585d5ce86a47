"""Settings under which Sherpa's variation weights are wrong, and refusals before integrating."""

import numpy as np
import pytest

from nnrw.inputs.couplings_file import read_couplings
from nnrw.sherpa.build import HOOKS
from nnrw.sherpa.cards import CardVariation, read_card

NEVER_INTEGRATED = {"INTEGRATION_ERROR": 1e-9}


@pytest.fixture
def sums(by_hand):
    """Return the nominal thrust and one variation's raw thrust, from one seed."""
    import yoda

    def run(sherpa, hooks, **shower):
        card = read_card(sherpa.card, sherpa.major)
        card.remove_variations()
        card.add_hooks(hooks)
        card.add_variations([CardVariation(0.106, 1)], 0)
        for key, value in shower.items():
            card.set(key, value, shower=True)
        found = yoda.read(str(by_hand(sherpa, card, "-e", "500")[0] / "events.yoda.gz"))
        paths = (f"/RAW/NNRW_THRUST/thrust{weight}" for weight in ("", "[ASMZ=0.106__MUR2=1]"))
        return [np.array([one.sumW() for one in found[path].bins()]) for path in paths]

    return run


def test_a_limit_on_weights_and_a_rounded_scale_are_repaired(sherpa, sums):
    wrong = {"MAX_REWEIGHT_FACTOR": 2, **({"SCALE_SCHEME": 14} if sherpa.major == 3 else {})}
    # Sherpa alone, with settings under which it is right, is the truth.
    nominal, varied = sums(sherpa, ["NNRWRivet"], MAX_REWEIGHT_FACTOR=10**9)
    unrepaired, repaired = (sums(sherpa, hooks, **wrong) for hooks in (["NNRWRivet"], HOOKS))
    assert unrepaired[1].sum() < 0.85 * varied.sum()
    np.testing.assert_array_equal(repaired[0], nominal)
    np.testing.assert_allclose(repaired[1], varied, rtol=1e-6)


def refusal(sherpa, tmp_path, *options, **settings):
    card = sherpa.write_card(tmp_path / sherpa.card.name, **NEVER_INTEGRATED, **settings)
    output = sherpa.nnrw("run", card, *options, "-n", 10, "-o", tmp_path / "run", status=1)
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["logs"]
    assert not (tmp_path / "run/logs/integration.log").exists()
    assert card.name in output
    return output


THREE_PARTONS = {
    "PROCESSES": [{"11 -11 -> 1 -1 21": {"Order": {"QCD": "1", "EW": "2"}}}],
    "SELECTORS": [["Mass", "1", "21", "20", "E_CMS"], ["Mass", "-1", "21", "20", "E_CMS"]],
}
SET = "NNPDF31_nnlo_as_0118_mc"
FROM_SET = {"PDF_LIBRARY": "LHAPDFSherpa", "PDF_SET": "None"}
FROM_SET["ALPHAS"] = {"USE_PDF": "5", "PDF_SET": SET}


@pytest.mark.sherpa
@pytest.mark.parametrize(
    ("options", "settings", "cause"),
    [
        ((), {"shower": {"ENHANCE": [["S{G}{b}{bb}", "5"]]}}, "remove SHOWER: ENHANCE"),
        ((), THREE_PARTONS, "has a power of alphaS"),
        (("-a", "NNRW_THRUST", "-a", "ATLAS_2012_I1082936"), {}, "does not accept these beams"),
        (("--alphas", 0.11), FROM_SET, "at alphaS(mZ) = 0.118, not 0.11"),
        (("--scale", 0.8), {"RENORMALIZATION_SCALE_FACTOR": 2}, "scale factor 1.6, not 0.8"),
    ],
    ids=["enhanced", "matrix element", "beams", "alphas", "scale"],
)
def test_sherpa3_refuses_before_integrating(sherpa3, tmp_path, options, settings, cause):
    assert cause in refusal(sherpa3, tmp_path, *options, **settings)


@pytest.mark.sherpa2
@pytest.mark.parametrize(
    ("shower", "cause"),
    [
        ({"EVOLUTION_SCHEME": 0}, "set CSS_SCALE_SCHEME 1"),
        ({"ENHANCE": "S{G}{b}{bb} 5"}, "remove CSS_ENHANCE"),
    ],
)
def test_sherpa2_refuses_before_integrating(sherpa2, tmp_path, shower, cause):
    assert cause in refusal(sherpa2, tmp_path, shower=shower)


@pytest.mark.sherpa
def test_another_running_than_the_sets_is_a_free_form_curve(sherpa3, tmp_path):
    varied = [{"AlphaS(MZ)": "0.11"}, {"ScaleFactors": {"MuR2": "2"}}]
    card = sherpa3.write_card(tmp_path / "card.yaml", **FROM_SET, VARIATIONS=varied)
    sherpa3.nnrw("run", card, "--variations", "card", "--prepare-only", "-o", tmp_path / "run")
    variations = read_couplings(tmp_path / "run/couplings.yaml").variations.values()
    assert [(one.alphas_mz, one.scale) for one in variations] == [(None, None), (0.118, 2)]
