"""The hook's weights against Sherpa's own, and refusals before integrating."""

import re

import numpy as np
import pytest
from scipy import stats

from nnrw.inputs.couplings_file import read_couplings
from nnrw.sherpa.cards import read_card

NEVER_INTEGRATED = {"INTEGRATION_ERROR": 1e-9}
EVENTS = 400
MASSLESS = {"RESPECT_MASSIVE_FLAG": 1}


def write_set(folder):
    """Sherpa 2.2 varies nothing without an LHAPDF set. This has alphaS(mZ) = 0.108, at one loop."""
    q = np.geomspace(0.3, 1e3, 60)
    alphas = np.minimum(0.108 / (1 + 0.108 * 23 / (6 * np.pi) * np.log(q / 91.2)), 0.9)
    (folder / "LOW").mkdir(exist_ok=True)
    (folder / "LOW/LOW.info").write_text(
        "Format: lhagrid1\nDataVersion: 1\nSetIndex: 990000\nNumMembers: 1\nFlavors: [21]\n"
        "NumFlavors: 5\nXMin: 0.001\nXMax: 1\nQMin: 1\nQMax: 1000\nMZ: 91.2\nMDown: 0\nMUp: 0\n"
        "MStrange: 0\nMCharm: 1.42\nMBottom: 4.8\nMTop: 173\nAlphaS_MZ: 0.108\nAlphaS_Type: ipol\n"
        f"AlphaS_OrderQCD: 0\nAlphaS_Qs: {q.tolist()}\nAlphaS_Vals: {alphas.tolist()}\n",
        encoding="utf-8",
    )
    grid = "0.001 0.01 0.1 1\n1 10 100 1000\n21\n" + "1\n" * 16
    (folder / "LOW/LOW_0000.dat").write_text(
        f"PdfType: central\nFormat: lhagrid1\n---\n{grid}---\n", encoding="utf-8"
    )


@pytest.fixture
def event_weights(by_hand, tmp_path, monkeypatch):
    """Return (events, variations) over the nominal, as Sherpa's own output has them."""
    write_set(tmp_path)
    monkeypatch.setenv("LHAPDF_DATA_PATH", str(tmp_path))

    def run(sherpa, hook, shower=(), events=EVENTS, **settings):
        card = read_card(sherpa.card, sherpa.major)
        card.remove_variations()
        card.add_hooks([hook])
        if sherpa.major == 3:
            points = (0.108, 1), (0.118, 0.5), (0.124, 2)
            listed = [{"AlphaS(MZ)": f"{a}", "ScaleFactors": {"MuR2": f"{s}"}} for a, s in points]
            settings |= {"VARIATIONS": listed, "EVT_OUTPUT": 3, "OUTPUT_PRECISION": 9}
            card.set("SCALE_SCHEME", 15, shower=True)
        else:
            switches = "CSS_REWEIGHT", "REWEIGHT_SPLITTING_ALPHAS_SCALES", "USE_PDF_ALPHAS"
            settings |= dict.fromkeys([*switches, "HEPMC_USE_NAMED_WEIGHTS"], 1)
            settings |= {"SCALE_VARIATIONS": "1,1,LOW 0.5,1,LOW 2,1,LOW"}
            settings |= {"EVENT_OUTPUT": "HepMC_Short[events]"}
        for key, value in settings.items():
            card.set(key, value)
        for key, value in {"MAX_REWEIGHT_FACTOR": 10**9, **dict(shower)}.items():
            card.set(key, value, shower=True)
        folder, result = by_hand(sherpa, card, "-e", str(events))
        if sherpa.major == 3:
            blocks = re.findall(r"\nAll\nNominal=.*((?:\n.+){3})", result.stdout)
            weights = np.array([re.findall(r"(?m)=([^=\n]+)$", block) for block in blocks], float)
        else:
            lines = next(folder.glob("events.hepmc*")).read_text(encoding="utf-8").splitlines()
            names = re.findall(r'"(.*?)"', next(line for line in lines if line.startswith("N ")))
            table = np.array([x.split()[-len(names) :] for x in lines if x.startswith("E ")], float)
            varied = [name.startswith("MUR") for name in names]
            weights = table[:, varied] / table[:, [names.index("Weight")]]
        assert weights.shape == (events, 3)
        return weights

    return run


def equal_events(ours, sherpas):
    return np.isclose(ours, sherpas, rtol=2e-3, atol=1e-4).all(axis=1)


def test_with_sherpas_overestimate_every_event_has_sherpas_weights(sherpa, event_weights):
    sherpas = event_weights(sherpa, "None", **MASSLESS)
    assert sherpas.std(axis=0).min() > 0.2
    # These settings make Sherpa's own weights wrong, and leave the events as they are.
    wrong = {"MAX_REWEIGHT_FACTOR": 2, **({"SCALE_SCHEME": 14} if sherpa.major == 3 else {})}
    assert not equal_events(event_weights(sherpa, "None", wrong, **MASSLESS), sherpas).all()
    ours = event_weights(sherpa, "NNRWCouplings", wrong, NNRW_OVERESTIMATE=1, **MASSLESS)
    assert equal_events(ours, sherpas).all()


def test_with_quark_masses_nearly_every_event_has_sherpas_weights(sherpa, event_weights):
    """After an emission that has no phase space, Sherpa also weights the trials that lost to it."""
    ours = event_weights(sherpa, "NNRWCouplings", NNRW_OVERESTIMATE=1)
    assert equal_events(ours, event_weights(sherpa, "None")).mean() > 0.95


@pytest.mark.sherpa
def test_a_raised_overestimate_keeps_the_mean_weight_and_narrows_the_rest(sherpa3, event_weights):
    raised, sherpas = (
        event_weights(sherpa3, hook, events=2000) for hook in ("NNRWCouplings", "None")
    )
    assert np.all(np.abs(raised.mean(axis=0) - 1) < 4 * raised.std(axis=0) / np.sqrt(len(raised)))
    # With 0.108, a rejected trial that was nearly sure to be accepted gives a huge weight.
    assert np.quantile(raised[:, 0], 0.99) < 0.85 * np.quantile(sherpas[:, 0], 0.99)


def test_a_raised_overestimate_leaves_the_number_of_partons_alone(sherpa, by_hand):
    """It would not if g -> bb were raised too, whose trials can end a light dipole's evolution."""
    counts = []
    for hook in "None", "NNRWCouplings":
        card = read_card(sherpa.card, sherpa.major)
        card.remove_variations()
        card.add_variations(["shift:0.004"])
        card.add_hooks([hook])
        result = by_hand(sherpa, card, "-e", "1000", "EVT_OUTPUT=3", "NNRW_OVERESTIMATE=20")[1]
        showers = re.findall(r"Shower +, \d+ -> (\d+)", result.stdout)
        counts.append(np.array(showers, float))
        assert len(showers) == 1000
    assert stats.ttest_ind(*counts).pvalue > 1e-4


def refusal(sherpa, tmp_path, *options, **settings):
    card = sherpa.write_card(tmp_path / sherpa.card.name, **NEVER_INTEGRATED, **settings)
    output = sherpa.nnrw("run", card, *options, "-n", 10, "-o", tmp_path / "run", status=1)
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["logs"]
    assert not (tmp_path / "run/logs/integration.log").exists()
    assert card.name in output
    return output


SET = "NNPDF31_nnlo_as_0118_mc"
FROM_SET = {"PDF_LIBRARY": "LHAPDFSherpa", "PDF_SET": "None"}
FROM_SET["ALPHAS"] = {"USE_PDF": "5", "PDF_SET": SET}


@pytest.mark.sherpa
@pytest.mark.parametrize(
    ("options", "settings", "cause"),
    [
        ((), {"shower": {"ENHANCE": [["S{G}{b}{bb}", "5"]]}}, "remove SHOWER: ENHANCE"),
        ((), {"NNRW_VARIATIONS": ["me:2"]}, "matrix element's scale, and it has no alphaS"),
        (("-a", "NNRW_THRUST", "-a", "ATLAS_2012_I1082936"), {}, "does not accept these beams"),
        (("--alphas", 0.11), FROM_SET, "at alphaS(mZ) = 0.118, not 0.11"),
        (("--scale", 0.8), {"RENORMALIZATION_SCALE_FACTOR": 2}, "scale factor 1.6, not 0.8"),
        ((), {"NNRW_VARIATIONS": ["shift:0.004,scal:2"]}, "can't read 'scal:2'"),
        ((), {"shower": {"SCALE_FACTOR": 0.25}}, "nominal coupling is not positive at 1 GeV^2"),
    ],
    ids=["enhanced", "matrix element", "beams", "alphas", "scale", "entry", "no coupling"],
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


@pytest.mark.sherpa2
def test_sherpa2_refuses_a_process_with_alphas(sherpa2, tmp_path):
    card = sherpa2.write_card(tmp_path / "jets.dat", **NEVER_INTEGRATED)
    text = card.read_text(encoding="utf-8").replace("93 93", "93 93 93{1}\nCKKW sqr(0.1)")
    card.write_text(text.replace("Order (0,2)", "Order (*,2)"), encoding="utf-8")
    output = sherpa2.nnrw("run", card, "-n", 10, "-o", tmp_path / "run", status=1)
    assert "has a power of alphaS; that takes Sherpa 3" in output


@pytest.mark.sherpa
def test_another_running_than_the_sets_is_a_free_form_curve(sherpa3, tmp_path):
    varied = [{"AlphaS(MZ)": "0.11"}, {"ScaleFactors": {"MuR2": "2"}}]
    card = sherpa3.write_card(
        tmp_path / "card.yaml", **FROM_SET, VARIATIONS=varied, NNRW_VARIATIONS=None
    )
    sherpa3.nnrw("run", card, "--variations", "card", "--prepare-only", "-o", tmp_path / "run")
    variations = read_couplings(tmp_path / "run/couplings.yaml").variations.values()
    assert [(one.alphas_mz, one.scale) for one in variations] == [(None, None), (0.118, 2)]
