"""The shipped workflow, through the real Snakemake and Sherpa."""

import contextlib
import gzip
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from nnrw.runs.run_folder import job_files, read_run
from nnrw.sherpa.cards import read_card

CARD = "Z pole's.yaml"
EVENTS = 1000


@pytest.fixture
def folder(cli, tmp_path):
    assert cli("workflow", "-o", tmp_path / "my work").status == 0
    return tmp_path / "my work"


def configure(folder, **settings):
    path = folder / "config.yaml"
    shipped = yaml.safe_load(path.read_text(encoding="utf-8"))
    path.write_text(yaml.safe_dump(shipped | settings), encoding="utf-8")


def write_card(folder, **settings):
    card = read_card("thrust", 3)
    for key, value in {"INTEGRATION_ERROR": 0.1, "FINISH_OPTIMIZATION": 0, **settings}.items():
        card.set(key, value)
    (folder / CARD).write_text(card.text(), encoding="utf-8")


def snakemake(folder, *arguments, status=0, meanwhile=lambda process: None):
    """Run it as a user who never activated the environment, and return what it printed."""
    log = folder.parent / "output"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [Path(sys.executable).with_name("snakemake"), "--cores", "2", *arguments],
            cwd=folder,
            env={**os.environ, "PATH": os.defpath},
            stdout=output,
            stderr=output,
        )
        try:
            meanwhile(process)
            process.wait(timeout=900)
        finally:
            process.kill()
    printed = log.read_text(encoding="utf-8")
    assert process.returncode == status, printed
    return printed


def kill_seed_2(process):
    """Kill its nnrw without warning once Sherpa is at work, as a lost node does."""
    import psutil

    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children(recursive=True):
                if child.name() == "Sherpa" and child.cwd().endswith("seed2-001"):
                    child.parent().kill()
                    return
        time.sleep(0.1)


def jobs(folder):
    return {path.name: gzip.decompress(path.read_bytes()) for path in job_files(folder / "run")}


@pytest.mark.snakemake
@pytest.mark.sherpa
def test_a_killed_job_is_retried_and_finished_jobs_are_kept(folder, cli, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    write_card(folder)
    select = r"--select 'thrus\w{1}'"
    configure(folder, card=CARD, seeds=2, events_per_seed="1e3", train_options=select)
    configure(folder, validate_options=["--plots", 0, "--replicas", 4])
    printed = snakemake(folder, meanwhile=kill_seed_2)
    assert printed.count("rule prepare:") == 1
    assert printed.count("Trying to restart job") == 1
    assert read_run(folder / "run").events.entries == 2 * EVENTS
    assert not list(tmp_path.rglob("seed2-001")), "the retry clears the killed job's scratch folder"
    assert (folder / "validation" / "index.html").exists()
    assert cli("predict", folder / "model.nnrw", "-o", tmp_path / "bands.csv").status == 0
    finished = jobs(folder)

    # A lost file comes back, and the retry had made just what an undisturbed job makes.
    (folder / "run" / "seed2-001.yoda.gz").unlink()
    (folder / CARD).touch()
    configure(folder, seeds=3)
    printed = snakemake(folder)
    assert printed.count("rule train:") == printed.count("rule validate:") == 1
    assert printed.count("rule generate:") == 2
    assert finished.items() < jobs(folder).items()
    assert read_run(folder / "run").events.entries == 3 * EVENTS
    finished = jobs(folder)

    write_card(folder, BEAM_ENERGIES=100)
    printed = snakemake(folder, "--retries", "0", status=1)
    assert "was made with another card" in printed
    printed = snakemake(folder, "--dry-run")
    assert "rule prepare:" in printed, "the refusal must last"

    write_card(folder)
    configure(folder, events_per_seed=5)
    printed = snakemake(folder, "run/seed1-001.yoda.gz", "--force", "--retries", "0", status=1)
    assert "was run with 1000 events" in printed
    assert jobs(folder) == finished


@pytest.mark.snakemake
@pytest.mark.parametrize(
    ("profile", "resource"), [("slurm", "mem_mb=2000"), ("htcondor", "request_mem_mb=2000")]
)
def test_the_executor_accepts_its_profile(folder, profile, resource):
    configure(folder, seeds=3)
    printed = snakemake(folder, "--profile", f"profiles/{profile}", "--dry-run")
    assert printed.count("rule generate:") == 3
    assert resource in printed


@pytest.mark.snakemake
@pytest.mark.parametrize(
    ("setting", "message"),
    [({"seed": 5}, "seed is not one of"), ({"events_per_seed": "1,000"}, "a whole number")],
)
def test_a_wrong_setting_stops_before_any_job(folder, setting, message):
    configure(folder, **setting)
    printed = snakemake(folder, status=1)
    assert message in printed
    assert "Traceback" not in printed
    assert not (folder / "run").exists()


def test_an_edited_workflow_is_not_overwritten(folder, cli):
    (folder / "config.yaml").write_text("seeds: 7", encoding="utf-8")
    outcome = cli("workflow", "-o", folder)
    assert outcome.status == 1
    assert "config.yaml" in outcome.err
    assert (folder / "config.yaml").read_text(encoding="utf-8") == "seeds: 7"
