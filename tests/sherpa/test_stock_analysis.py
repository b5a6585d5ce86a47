"""A whole stock analysis, from the card to Rivet's own plots."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nnrw
from nnrw.runs.run_folder import job_files

pytestmark = [pytest.mark.sherpa, pytest.mark.rivet]
ANALYSIS = "ALEPH_2004_I636645"


def rivet_tool(name, *arguments, cwd):
    tools = Path(sys.executable).parent
    environment = {**os.environ, "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([name, *arguments], cwd=cwd, env=environment, check=True, capture_output=True)


def test_run_train_predict_and_plot(sherpa3, tmp_path, cli):
    import yoda

    card = sherpa3.write_card(
        tmp_path / "card.yaml", NNRW_VARIATIONS=["shift:-0.006", "shift:0.004"]
    )
    run = tmp_path / "run"
    for seed, events in (1, 500), (2, 200):
        options = "--variations=card", "--single-job", "-n", events, "--seed", seed
        sherpa3.nnrw("run", card, "--analysis", ANALYSIS, *options, "-o", run)
    assert cli("train", run, "-o", tmp_path / "model.nnrw").status == 0
    couplings = "--couplings", run / "couplings.yaml"
    assert (
        cli("predict", tmp_path / "model.nnrw", *couplings, "-o", tmp_path / "all.yoda").status == 0
    )

    rivet_tool("rivet-merge", "-e", "-o", "merged.yoda", *job_files(run), cwd=tmp_path)
    ours, rivets = (yoda.read(str(tmp_path / name)) for name in ("all.yoda", "merged.yoda"))
    finalised = {p for p in rivets if p.startswith(f"/{ANALYSIS}/d") and p.endswith("y01")}
    assert finalised <= set(ours)
    tallies = nnrw.read_run(run).tallies
    histograms = [p for p in ours if tallies[p.partition("[")[0]].filled]
    assert len(histograms) > 300
    for path in histograms:
        expected = np.nan_to_num(rivets[path].vals())
        assert ours[path].vals() == pytest.approx(expected, rel=2e-3), path
    multiplicity = f"/{ANALYSIS}/d01-x01-y01"  # a profile that is filled only in `finalize`
    assert ours[multiplicity].vals()[0] == pytest.approx(rivets[multiplicity].vals()[0], rel=1e-5)

    nnrw.write_bands(nnrw.load(tmp_path / "model.nnrw").predict(0.113), tmp_path / "bands.yoda")
    rivet_tool("rivet-mkhtml", "bands.yoda", "-m", "d54-x01", "-f", "PNG", cwd=tmp_path)
    plot = tmp_path / "rivet-plots" / ANALYSIS / "d54-x01-y01"
    assert plot.with_suffix(".png").stat().st_size > 0
    assert "1sigma-band_up" in Path(f"{plot}__data.py").read_text(encoding="utf-8")
