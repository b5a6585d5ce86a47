import json

import pytest

from nnrw.toy.toy import Toy

pytestmark = pytest.mark.yoda


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    Toy().write(folder / "weights", 40_000, files=3, jobs=1)
    Toy((), 0.121).write(folder / "rerun", 20_000, seed=2, files=1, jobs=1)
    return folder


def test_every_mode_runs_and_each_note_comes_once(cli, runs, tmp_path):
    control = "--control", "ASMZ=0.12__MUR2=1"
    done = cli("validate", runs / "weights", runs / "rerun", *control, "--plots", 0, "-o", tmp_path)
    assert done.status == 0
    assert done.out.startswith("15 of 16 bins can be trusted; 1 with too few events")
    summary = json.loads((tmp_path / "summary.json").read_text("utf-8"))
    assert list(summary["checks"]) == ["leave-one-out", "controls", "omission", "closure", "split"]
    assert done.err.splitlines() == [f"note: {note}" for note in summary["notes"]]
    assert "too few jobs" in done.err
    plots = sorted(path.stem for path in tmp_path.glob("plots/*.png"))
    assert plots == ["errors", "pulls", "q_acc"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rerun"], "has 0 distinct variations"),
        (["missing"], "no such run folder"),
        (["weights", "--control", "nothing"], "has no variation 'nothing'"),
        (["weights", "--mode", "controls"], "--control"),
    ],
)
def test_bad_input_writes_nothing(cli, runs, tmp_path, arguments, cause):
    done = cli("validate", runs / arguments[0], *arguments[1:], "-o", tmp_path / "report")
    assert (done.status, list(tmp_path.iterdir())) == (1, [])
    assert cause in done.err
    assert arguments[0] in done.err
