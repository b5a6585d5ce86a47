import json
import re
import subprocess
from pathlib import Path

import pytest

from nnrw.sherpa.cards import read_card
from nnrw.sherpa.installation import tool_environment

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"


@pytest.mark.sherpa
@pytest.mark.rivet
def test_the_tutorial_runs_at_small_size(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    script, changes = re.subn(r"-n \d+", "-n 2000 --single-job", "".join(blocks))
    assert changes == 1
    card = read_card("thrust-meps-hadrons", 3)
    # Three jets at NLO would take minutes to compile and integrate.
    card.set("PROCESSES", read_card("thrust-nlo", 3).get("PROCESSES"))
    (tmp_path / "quick.yaml").write_text(card.text(), encoding="utf-8")
    assert script.count("nnrw run thrust-meps-hadrons ") == 1
    script = script.replace("thrust-meps-hadrons", "quick.yaml")
    script = script.replace("nnrw validate", "nnrw validate --plots 0")
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=tmp_path,
        env=tool_environment(),
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    result, correlated = (
        json.loads((tmp_path / name / "fit.json").read_text(encoding="utf-8"))
        for name in ("fit", "correlated")
    )
    alphas = result["alphas_mz"]
    assert abs(alphas["value"] - 0.118) < 4 * alphas["error"] < 0.08
    assert result["ndf"] == 19
    assert list(correlated["correlated"]) == ["sys_1", "sys_2"]
    assert (tmp_path / "validation" / "index.html").exists()
    assert (tmp_path / "plots" / "NNRW_THRUST" / "thrust.png").exists()
