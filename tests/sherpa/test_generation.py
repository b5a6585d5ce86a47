import gzip
import os
import re
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from nnrw.inputs.couplings_file import read_couplings
from nnrw.reports.summaries import describe
from nnrw.runs.run_folder import read_run
from nnrw.sherpa.jobs import count_events, finished_jobs


def contents(folder):
    return {path.name: gzip.decompress(path.read_bytes()) for path in folder.glob("*.yoda.gz")}


def test_card_to_prediction(sherpa, tmp_path, cli):
    run = sherpa.copy(tmp_path)
    sherpa.nnrw("run", sherpa.card, "-n", 4000, "--jobs", 2, "-o", run)
    assert finished_jobs(run, 1) == dict.fromkeys([1, 2, 3, 4], 1000)
    assert len(set(contents(run).values())) == 4
    assert len(list((run / "logs").glob("seed1-*.log"))) == 4
    sherpa.nnrw("train", run, "-o", tmp_path / "model")
    assert "91.2 GeV, parton level" in describe(tmp_path / "model")
    sherpa.nnrw("predict", tmp_path / "model", "--alphas", 0.112, "-o", tmp_path / "bands.yoda")

    import yoda

    predicted = yoda.read(str(tmp_path / "bands.yoda"))["/NNRW_THRUST/thrust"].vals()
    assert "NnrwRecord" not in (tmp_path / "bands.yoda").read_text(encoding="utf-8")
    read = read_run(run)
    nominal = read.tallies["/NNRW_THRUST/thrust"].value[0]
    # The hook fills histograms itself, and leaves the event counter to Rivet.
    filled = read.tallies["/NNRW_THRUST/thrust"].filled
    assert filled.sumw == pytest.approx(read.events.sumw, rel=1e-5)
    assert filled.sumw2 == pytest.approx(read.events.sumw2, rel=1e-5)
    # Separate runs give 1.48. With Sherpa's default reweighting cutoff it would be 1.17.
    assert predicted[-1] / nominal[-1] == pytest.approx(1.48, abs=0.2)
    assert np.sum(predicted) * 0.01 == pytest.approx(1, abs=0.02)

    # Separate runs give these ratios at twice the scale. Half of it raises the bin too, if the
    # compensation term is in.
    for options, term, ratio in ((), "included", 1.39), (["--no-compensation"], "left out", 1.93):
        output = tmp_path / "scale.yoda"
        command = "predict", tmp_path / "model", *options, "-o", output, "--mu-factor"
        assert f"compensation term is {term}" in cli(*command, "0.5,1,2").out
        envelope = yoda.read(str(output))["/NNRW_THRUST/thrust"]
        assert envelope.annotation("CompensationTerm") == term
        down, up = envelope.bin(42).err("envelope")
        assert (down == 0, up > 0) == (term == "included", True)
        cli(*command, 2)
        doubled = yoda.read(str(output))["/NNRW_THRUST/thrust"].vals()
        assert doubled[-1] / nominal[-1] == pytest.approx(ratio, rel=0.15)


@pytest.mark.sherpa
def test_resume_top_up_and_add(sherpa3, tmp_path):
    run = sherpa3.copy(tmp_path)
    command = ("run", sherpa3.card, "-o", run)
    sherpa3.nnrw(*command, "-n", 2000)
    whole = contents(run)
    (run / "seed1-001.yoda.gz").unlink()
    kept = (run / "seed1-002.yoda.gz").stat().st_mtime_ns
    assert "added 1000 events" in sherpa3.nnrw(*command, "-n", 2000, "--jobs", 1)
    assert contents(run) == whole
    assert (run / "seed1-002.yoda.gz").stat().st_mtime_ns == kept
    assert "already holds 2000 events" in sherpa3.nnrw(*command, "-n", 2000)
    sherpa3.nnrw(*command, "-n", 2050)
    sherpa3.nnrw(*command, "-n", 50, "--seed", 2)
    assert len(set(contents(run).values())) == 4
    assert read_run(run).events.entries == 2100


@pytest.mark.sherpa
def test_single_jobs_at_once_in_a_new_folder(sherpa3, tmp_path):
    run = tmp_path / "run"
    command = ("run", sherpa3.card, "--alphas", 0.11, "--scale", 2, "--single-job", "-o", run)
    for process in [sherpa3.start(*command, "-n", 40, "--seed", seed) for seed in (1, 1, 2)]:
        output, _ = process.communicate()
        assert process.returncode == 0, output
    names = ["couplings.yaml", "logs", "seed1-001.yoda.gz", "seed2-001.yoda.gz", "sherpa"]
    assert sorted(path.name for path in run.iterdir()) == names
    assert count_events(run / "seed1-001.yoda.gz") == 40
    plain = read_couplings(run / "couplings.yaml")
    assert (plain.alphas_mz, plain.scale, plain.variations) == (0.11, 2, {})
    assert "added 0 events" in sherpa3.nnrw(*command, "-n", 40)
    assert "was run with 40 events" in sherpa3.nnrw(*command, "-n", 50, status=1)


@pytest.mark.sherpa
def test_refuses_a_folder_of_another_setup(sherpa3, tmp_path, cli):
    run = sherpa3.copy(tmp_path)
    other = sherpa3.write_card(tmp_path / "other.yaml", BEAM_ENERGIES=50)
    for arguments, what in [
        ([other], "another card (BEAM_ENERGY_1 was 45.6, not 50)"),
        ([sherpa3.card, "--alphas", 0.12], "another alphaS(mZ)"),
        ([sherpa3.card, "-a", "ALEPH_2004_I636645"], "another list of analyses"),
    ]:
        outcome = cli("run", *arguments, "-n", 10, "-o", run)
        assert (outcome.status, what in outcome.err) == (1, True), outcome.err
    foreign = tmp_path / "foreign"
    foreign.mkdir()
    (foreign / "mine.yoda").touch()
    assert "did not make" in cli("run", "thrust", "-n", 10, "-o", foreign).err
    assert [path.name for path in foreign.iterdir()] == ["mine.yoda"]

    commented = tmp_path / "commented.yaml"
    commented.write_text("# LEP\nEVENTS: 5\n" + sherpa3.card.read_text("utf-8"), "utf-8")
    assert cli("run", commented, "--prepare-only", "-o", run).status == 0
    spelling = {"BEAM_ENERGIES": ["45.60", "4.56e1"], "FRAGMENTATION": "Off", "GF": "1.16639e-5"}
    respelt = sherpa3.write_card(tmp_path / "respelt.yaml", **spelling)
    assert cli("run", respelt, "--prepare-only", "-o", run).status == 0


@pytest.mark.sherpa
def test_a_folder_with_the_former_sets_goes_on_with_its_own_variations(sherpa3, tmp_path, cli):
    run = sherpa3.copy(tmp_path)
    former = {"NNRW_VARIATIONS": None, "PSI": None, "VARIATIONS": [{"PDF": "NNRW_CURVES/0"}]}
    sherpa3.write_card(run / "sherpa/Sherpa.yaml", shower={"SCALE_SCHEME": 15}, **former)
    identity = run / "sherpa/setup.json"
    identity.write_text(re.sub('"card": "', '"card": "0', identity.read_text("utf-8")), "utf-8")
    assert "another card" in cli("run", sherpa3.card, "--prepare-only", "-o", run).err
    (run / "sherpa/NNRW_CURVES").mkdir()
    (run / "sherpa/NNRW_CURVES/NNRW_CURVES.info").touch()
    assert cli("run", sherpa3.card, "--prepare-only", "-o", run).status == 0


@pytest.mark.sherpa
def test_unknown_analysis_is_named(sherpa3, tmp_path):
    arguments = (sherpa3.card, "-a", "NO_SUCH", "-n", 10, "-o", tmp_path / "run")
    assert "Rivet has no analysis NO_SUCH" in sherpa3.nnrw("run", *arguments, status=1)
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["logs"]


@pytest.mark.sherpa
def test_own_analysis_that_does_not_compile(sherpa3, tmp_path):
    (tmp_path / "MINE.cc").write_text("not C++", encoding="utf-8")
    arguments = (sherpa3.card, "-a", tmp_path / "MINE.cc", "-n", 10, "-o", tmp_path / "run")
    assert "MINE did not compile" in sherpa3.nnrw("run", *arguments, status=1)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text("utf-8").split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.sherpa
@pytest.mark.parametrize(
    ("victim", "sent", "status", "message"),
    [
        ("Sherpa", signal.SIGABRT, 1, "The end of"),
        ("Sherpa", signal.SIGINT, 1, "The end of"),  # Sherpa then summarises its partial run
        ("Sherpa", signal.SIGSTOP, 1, "no progress for 3 s"),
        ("nnrw", signal.SIGTERM, 130, "interrupted"),
        ("nnrw", signal.SIGKILL, -9, ""),
    ],
)
def test_failure_leaves_nothing_behind(sherpa3, tmp_path, victim, sent, status, message):
    run, scratch = sherpa3.copy(tmp_path), tmp_path / "scratch"
    scratch.mkdir()
    timeout = 3 if sent == signal.SIGSTOP else 600
    options = ("-n", 10**6, "--jobs", 1, "--timeout", timeout, "-o", run)
    with sherpa3.start("run", sherpa3.card, *options, TMPDIR=str(scratch)) as nnrw:
        try:
            children = Path(f"/proc/{nnrw.pid}/task/{nnrw.pid}/children")
            wait_for(lambda: list(scratch.rglob("progress")) and children.read_text("utf-8"))
            child = int(children.read_text("utf-8"))
            if sent == signal.SIGSTOP:  # on a busy machine, the first event may take over 3 s
                wait_for(lambda: Path(f"/proc/{child}/comm").read_text("utf-8") == "Sherpa\n")
            else:
                wait_for(lambda: next(scratch.rglob("progress")).stat().st_size)
            os.kill(child if victim == "Sherpa" else nnrw.pid, sent)
            output, _ = nnrw.communicate(timeout=180)
        finally:
            nnrw.kill()
    assert (nnrw.returncode, message in output, "Traceback" in output) == (status, True, False), (
        output
    )
    wait_for(lambda: not is_running(child))
    assert not list(run.glob("*yoda*"))
    if sent == signal.SIGKILL:
        assert list(scratch.iterdir())
        sherpa3.nnrw("run", sherpa3.card, "-n", 1, "-o", run, TMPDIR=str(scratch))
    assert not list(scratch.iterdir())


@pytest.mark.sherpa
def test_a_rerun_clears_a_killed_preparation(sherpa3, tmp_path):
    run = tmp_path / "run"
    command = ("run", sherpa3.card, "--alphas", 0.11, "--prepare-only", "-o", run)
    with sherpa3.start(*command) as nnrw:
        wait_for((run / "logs").exists)
        nnrw.kill()
    assert list(run.glob(".*"))
    sherpa3.nnrw(*command)
    assert sorted(path.name for path in run.iterdir()) == ["couplings.yaml", "logs", "sherpa"]


@pytest.mark.sherpa
def test_either_name_of_an_analysis_resumes_with_the_same_seeds(sherpa3, tmp_path):
    run = tmp_path / "run"
    command = ("run", sherpa3.card, "--alphas", 0.11, "-n", 20, "-o", run, "-a")
    sherpa3.nnrw(*command, "ALEPH_2004_S5765862")
    first = contents(run)
    (run / "seed1-001.yoda.gz").unlink()
    sherpa3.nnrw(*command, "ALEPH_2004_I636645")
    assert contents(run) == first


@pytest.mark.sherpa
def test_one_seed_with_two_sizes_does_not_count_twice(sherpa3, tmp_path, cli):
    runs = [shutil.copytree(sherpa3.prepared, tmp_path / name) for name in "ab"]
    for run, events in zip(runs, (28, 30), strict=True):
        sherpa3.nnrw("run", sherpa3.card, "--single-job", "-n", events, "-o", run)
    shutil.copy(runs[1] / "seed1-001.yoda.gz", runs[0] / "more.yoda.gz")
    error = cli("info", runs[0]).err
    assert all(word in error for word in ("more.yoda.gz", "seed1-001.yoda.gz", "same seed")), error
