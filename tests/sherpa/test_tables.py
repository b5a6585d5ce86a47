import numpy as np
import pytest

from nnrw.base.bundled import bundled
from nnrw.inputs.couplings_file import read_couplings
from nnrw.inputs.running import coupling
from nnrw.sherpa.cards import read_card
from nnrw.sherpa.design import DESIGN

CARDS = bundled("run_cards")


def run_bundled(sherpa, by_hand, name):
    """Run a bundled card as it is, with the tables that ship beside it."""
    hooks = ["USERHOOKS=NNRWCouplings"] if sherpa.major == 3 else ["USERHOOK=NNRWCouplings"]
    card = CARDS / f"{name}.{'yaml' if sherpa.major == 3 else 'dat'}"
    empty = read_card(sherpa.card, sherpa.major)
    quick = ["INTEGRATION_ERROR=0.1", "FINISH_OPTIMIZATION=0"]
    folder, result = by_hand(
        sherpa, empty, "-f", card.name, "-e", "2", *hooks, *quick, bundled=True
    )
    assert result.returncode == 0, result.stdout
    return read_couplings(folder / "couplings.yaml")


def test_shipped_tables_are_those_that_nnrw_writes(sherpa, by_hand):
    shipped = run_bundled(sherpa, by_hand, "thrust")
    written = read_couplings(sherpa.prepared / "couplings.yaml")
    assert list(shipped.variations) == list(written.variations)
    for name, variation in shipped.variations.items():
        # One set of tables serves both versions, whose bottom masses differ.
        np.testing.assert_allclose(variation.q_acc, written.variations[name].q_acc, rtol=0.015)


def test_paper_card_has_table_1(sherpa, by_hand):
    couplings = run_bundled(sherpa, by_hand, "thrust-paper")
    table = [(0.118, s) for s in (0.5, 0.6, 0.66, 0.75, 0.85, 1.15, 1.33, 1.5, 1.7, 2)]
    table += [(a / 1000, 1) for a in (108, 110, 112, 114, 116, 117, 119, 120, 122, 124)]
    variations = list(couplings.variations.values())
    assert [(v.alphas_mz, v.scale) for v in variations[:20]] == table
    for v in variations:
        expected = coupling(couplings.shower, couplings.mu2, v.alphas_mz, v.scale)
        np.testing.assert_allclose(v.q_acc * couplings.coupling, expected, rtol=3e-3)


def test_the_shower_applies_each_free_form_curve(sherpa):
    couplings = read_couplings(sherpa.prepared / "couplings.yaml")
    five_flavours = couplings.mu2 > 30
    t = couplings.mu2[five_flavours] * np.exp(-(67 - 3 * np.pi**2 - 50 / 3) / 23)
    curves = list(couplings.variations.values())[-len(DESIGN.curves) :]
    for curve, variation in zip(DESIGN.curves, curves, strict=True):
        applied = (variation.q_acc * couplings.coupling)[five_flavours]
        assert applied == pytest.approx(curve.alphas(couplings, t), rel=2e-3)
