"""`nnrw toy`'s run folders, set-up and limits."""

import dataclasses
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from nnrw_toy.start import EventWeights

import nnrw
from nnrw.inputs.couplings_file import write_couplings
from nnrw.inputs.run_setup import RunSetup
from nnrw.toy import toy as toy_runs
from nnrw.toy.toy import Toy

PLAIN = Toy(())


def test_a_run_in_memory_knows_its_setup(toy_run):
    setup = toy_run.couplings.setup
    assert (setup.generator, setup.level, setup.energy) == ("nnrw toy", "parton", None)


@pytest.mark.yoda
def test_jobs_record_their_coupling_and_seed(tmp_path):
    run, other = tmp_path / "run", tmp_path / "other"
    PLAIN.write(run, 40, files=2)
    assert nnrw.read_couplings(run / "couplings.yaml").setup == toy_runs.SETUP
    for toy, cause in (Toy((), 0.117), "alphas_mz is 0.117"), (PLAIN, "same seed"):
        toy.write(other, 30, files=1)
        shutil.copy(other / "seed1-001.yoda.gz", run / "stranger.yoda.gz")
        shutil.rmtree(other)
        with pytest.raises(nnrw.NnrwError, match=f"stranger.*{cause}"):
            nnrw.read_run(run)


@pytest.mark.yoda
def test_a_folder_without_a_setup_is_topped_up_also_with_weighted_events(tmp_path):
    PLAIN.write(tmp_path, 500, files=2)
    bare = dataclasses.replace(PLAIN.couplings(), setup=RunSetup())
    write_couplings(bare, tmp_path / "couplings.yaml")
    Toy((), weights=EventWeights(2, 0.1)).write(tmp_path, 700, seed=2, files=2)
    assert nnrw.read_run(tmp_path).events.entries == 1200


@pytest.mark.yoda
@pytest.mark.parametrize(
    ("toy", "cause"),
    [
        (Toy((), 0.112), "alphas_mz is 0.118, not 0.112"),
        (Toy((), 0.118, 2.0), "scale is 1.0, not 2.0"),
        (Toy([(0.12, 1.0)]), "other values under `variations`"),
    ],
)
def test_a_folder_of_another_setup_is_refused_by_the_setting(tmp_path, toy, cause):
    PLAIN.write(tmp_path, 40, files=1)
    with pytest.raises(nnrw.NnrwError, match=cause):
        toy.write(tmp_path, 40, seed=2, files=1)


@pytest.mark.yoda
def test_a_script_may_have_written_a_compressed_file_before(tmp_path):
    import yoda

    yoda.write([yoda.Counter("/A/n")], str(tmp_path / "own.yoda.gz"))
    PLAIN.write(tmp_path / "run", 40, files=1)
    assert nnrw.read_run(tmp_path / "run").events.entries == 40


@pytest.mark.yoda
@pytest.mark.parametrize(("alphas", "succeed"), [(0.118, 2), (0.112, 1)])
def test_two_commands_started_together(tmp_path, monkeypatch, alphas, succeed):
    barrier = threading.Barrier(2, timeout=60)

    def write_together(*arguments):  # both are past the first check, and about to finish
        write_couplings(*arguments)
        barrier.wait()

    monkeypatch.setattr("nnrw.toy.folder.write_couplings", write_together)
    toys = {1: PLAIN, 2: Toy((), alphas)}
    with ThreadPoolExecutor(2) as pool:
        writes = [
            pool.submit(toy.write, tmp_path / "run", 200, seed, 2) for seed, toy in toys.items()
        ]
    errors = [str(write.exception()) for write in writes if write.exception()]
    assert ["another set-up" in error for error in errors] == [True] * (2 - succeed)
    assert nnrw.read_run(tmp_path / "run").events.entries == 200 * succeed
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: PLAIN.run(10**15),
        lambda: PLAIN.run(1e15),
        lambda: PLAIN.run(10**9, files=10**8),
        lambda: Toy([(0.1 + n / 1e4, 1.0) for n in range(200)]).run(10**6, files=10**4),
        lambda: Toy([(0.12, 1.0)] * 2001),
    ],
)
def test_limits(call):
    with pytest.raises(nnrw.NnrwError, match="more than the limit of"):
        call()


@pytest.mark.yoda
@pytest.mark.parametrize("options", [("-n", "1e15"), ("-n", "1e9", "--files", "1e8")])
def test_the_command_refuses_in_one_line(cli, tmp_path, options):
    outcome = cli("toy", *options, "-o", tmp_path / "run")
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    assert "limit" in outcome.err
    assert not list(tmp_path.iterdir())


def test_an_empty_set_name_is_not_the_default():
    with pytest.raises(nnrw.NnrwError, match="name is empty"):
        Toy(lhapdf_set="")
