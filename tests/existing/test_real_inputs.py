import gzip
from pathlib import Path

import numpy as np
import pytest

import nnrw
from nnrw import read_couplings
from tests.existing.test_init import in_scratch_folder, init, job, write  # noqa: F401

# ruff: noqa: F811


@pytest.mark.samples
@pytest.mark.lhapdf
def test_with_lepton_beams_a_pdf_set_is_an_alphas_curve(init, samples):
    import lhapdf

    info = next(samples.glob("lhapdf/NNPDF31*/*.info"))
    write(f"{info.stem}/{info.name}", info.read_text(encoding="utf-8"))
    grid = "0.001 0.01 0.1 1\n1 10 100 1000\n21\n" + "1\n" * 16
    write(f"{info.stem}/{info.stem}_0000.dat", f"Format: lhagrid1\nFlavors: [21]\n---\n{grid}---\n")
    lhapdf.pathsAppend(str(Path.cwd()))
    name, absent = "MUR=1__MUF=1__LHAPDF=303600", "MUR=1__MUF=1__LHAPDF=5"
    outcome = init([job("a.yoda", ["", name, absent])], "sherpa3", {"ORDER_ALPHAS": 0})
    assert "skipped: 5: LHAPDF can't load" in outcome.out
    run = read_couplings("run/couplings.yaml")
    expected = nnrw.Toy().couplings()
    ours = np.interp(1e3, run.mu2 / 1.5692**2, run.variations[name].q_acc * run.coupling)
    assert ours == pytest.approx(np.interp(1e3, expected.mu2, expected.coupling), rel=1e-3)


@pytest.mark.samples
@pytest.mark.yoda
def test_real_sherpa_output_under_sherpas_own_names_gets_the_curves_that_sherpa_dumped(
    init, samples
):
    folder = samples / "sherpa_thrust" / "weights_default_cutoff"
    dumped = read_couplings(folder / "couplings.yaml")
    text = gzip.decompress(next(folder.glob("*.yoda.gz")).read_bytes()).decode()
    names = {}
    for name, variation in dumped.variations.items():
        own = f"MUR={variation.scale**0.5:.12g}__MUF=1__LHAPDF=93300__ASMZ={variation.alphas_mz}"
        names[own] = name
        text = text.replace(f"[{name}]", f"[{own}]")
    init([write("a.yoda", text)], "sherpa3", {"ORDER_ALPHAS": 1, "lepton_beams": False})
    variations = read_couplings("run/couplings.yaml").variations
    assert len(variations) == 38
    for own, variation in variations.items():
        assert variation.q_acc == pytest.approx(dumped.variations[names[own]].q_acc, rel=1e-8)
