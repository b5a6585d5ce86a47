"""Runs and jobs that don't belong together are refused by what they record, and others are not."""

import dataclasses
import gzip
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import nnrw
from nnrw.base.errors import NnrwError
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.inputs.couplings_file import write_couplings
from nnrw.inputs.run_setup import RunSetup, SetupLedger
from nnrw.ratios.training_set import combine_runs
from nnrw.runs.job_records import JobRecord
from nnrw.runs.record_annotation import read_record, with_record
from nnrw.sherpa.installation import tool_environment

pytestmark = pytest.mark.yoda
STORED = Path(__file__).parents[1] / "stored" / "format1_setup"
JOB, OTHER = "seed1-001.yoda.gz", "seed1-002.yoda.gz"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(STORED / "run", tmp_path / "run")


@pytest.fixture
def plain(tmp_path):
    return shutil.copytree(STORED / "plain", tmp_path / "plain")


def rewrite(job, record=None):
    text = re.sub(rb"NnrwRecord: .*\n", b"", gzip.decompress(job.read_bytes()))
    job.write_bytes(gzip.compress(with_record(text, record) if record else text))


def as_released(folder, card=None):
    """Take every record out of a folder, and put this card beside it."""
    path = folder / "couplings.yaml"
    content = yaml.safe_load(path.read_bytes())
    del content["setup"]
    path.write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
    for job in folder.glob("*.yoda.gz"):
        rewrite(job)
    if card:
        (folder / "Sherpa.yaml").write_text(card, encoding="utf-8")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c: {"alphas_mz": 0.117}, "alphas_mz is 0.117, not 0.118"),
        (lambda c: {"scale": 2.0}, "scale is 2, not 1"),
        (lambda c: {"coupling": c.coupling * 1.001}, "its curve differs"),
        (lambda c: {"shower": dataclasses.replace(c.shower, reweight_cutoff=5)}, "cutoff is 5"),
        (lambda c: {"setup": dataclasses.replace(c.setup, level="parton")}, "level is parton"),
        (lambda c: {"setup": RunSetup(settings={**c.setup.settings, "GF": "1"})}, "GF is 1"),
    ],
)
def test_a_job_from_another_run_is_named(run, change, cause):
    couplings = nnrw.read_couplings(run / "couplings.yaml")
    rewrite(run / OTHER, JobRecord.of(dataclasses.replace(couplings, **change(couplings))))
    with pytest.raises(NnrwError, match=f"{OTHER}: .*{cause}"):
        nnrw.read_run(run)


def test_one_seed_in_two_folders_is_refused(run, plain, tmp_path):
    again = shutil.copytree(plain, tmp_path / "again")
    record = read_record(YodaFile(plain / JOB))
    shutil.copy(run / OTHER, again / JOB)  # other histograms, as from another number of events
    rewrite(again / JOB, record)
    with pytest.raises(NnrwError, match=f"again/{JOB}: .*same seed as .*plain/{JOB}"):
        combine_runs([nnrw.read_run(folder) for folder in (run, plain, again)])


@pytest.mark.parametrize("verb", ["train", "validate"])
def test_a_released_folder_has_the_level_of_its_card(run, plain, cli, tmp_path, verb):
    as_released(plain, "BEAMS: [11, -11]\nFRAGMENTATION: None")
    error = cli(verb, run, plain, "-o", tmp_path / "out").err
    assert re.search("plain: has another set-up than .*run .level is parton, not hadron", error)
    assert "91.2 GeV, parton level" in cli("info", plain).out


@pytest.mark.parametrize("card", [None, "BEAMS: [11"])
def test_what_is_unknown_refuses_nothing(run, plain, card):
    as_released(run, card)
    rewrite(plain / JOB)
    first, second = nnrw.read_run(run), nnrw.read_run(plain)
    assert first.couplings.setup == RunSetup("Sherpa 3.0.3", (-11, 11), 91.2)
    assert combine_runs([first, second])[0].setup == second.couplings.setup


def test_two_runs_are_compared_even_if_the_first_knows_nothing():
    ledger = SetupLedger()
    ledger.admit("a", RunSetup())
    ledger.admit("b", RunSetup("Sherpa 3", energy=91.2))
    ledger.admit("c", RunSetup("Sherpa 3.0.3", energy=91.1876, level="parton"))
    with pytest.raises(NnrwError, match=r"d: .* than b \(energy is 133 GeV, not 91\.2 GeV"):
        ledger.admit("d", RunSetup(energy=133))
    with pytest.raises(NnrwError, match=r"e: .* than c \(generator is Sherpa 3\.0\.30"):
        ledger.admit("e", RunSetup("Sherpa 3.0.30"))


def test_rivets_own_note_of_the_beams_counts(run):
    as_released(run)
    text = gzip.decompress((run / OTHER).read_bytes()).replace(b"4.560000e+01", b"6.650000e+01")
    (run / OTHER).write_bytes(gzip.compress(text))
    with pytest.raises(NnrwError, match=f"{OTHER}: .*energy is 133 GeV"):
        nnrw.read_run(run)


@pytest.mark.rivet
def test_rivet_merge_keeps_a_record_whatever_its_text(run):
    couplings = nnrw.read_couplings(run / "couplings.yaml")
    setup = RunSetup(settings={"it's: #1": '"é" \\ {x}', "<<": "1e3"})
    write_couplings(dataclasses.replace(couplings, setup=setup), run / "couplings.yaml")
    couplings = nnrw.read_couplings(run / "couplings.yaml")
    for job in JOB, OTHER:
        rewrite(run / job, JobRecord.of(couplings, job))
    whole = nnrw.read_run(run)
    command = ["rivet-merge", "-e", JOB, OTHER, "-o", "all.yoda"]
    subprocess.run(command, cwd=run, env=tool_environment(), check=True)
    assert read_record(YodaFile(run / "all.yoda")).setup.settings == setup.settings
    (run / OTHER).unlink()
    with pytest.raises(NnrwError, match="same seed"):
        nnrw.read_run(run)
    (run / JOB).unlink()
    assert nnrw.read_run(run).events.entries == whole.events.entries
    assert nnrw.train(run, replicas=2).couplings.setup == whole.couplings.setup


def test_a_damaged_record_is_named(run):
    text = gzip.decompress((run / JOB).read_bytes()).replace(b'"seed"', b'"sead"')
    (run / JOB).write_bytes(gzip.compress(text))
    with pytest.raises(
        NnrwError, match=f"{JOB}: its NnrwRecord annotation is damaged.*seed is missing"
    ):
        nnrw.read_run(run)
