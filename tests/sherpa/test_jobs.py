import gzip
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnrw.base.errors import NnrwError
from nnrw.sherpa.jobs import (
    MAX_EVENTS,
    PlannedJob,
    count_events,
    finished_jobs,
    least_events,
    plan_jobs,
)


@given(st.integers(1, 10**9), st.randoms(use_true_random=True))
def test_an_interrupted_plan_resumes_as_it_was(events, random):
    plan = plan_jobs(events, 3, {})
    assert sum(job.events for job in plan) == events
    assert all(0 < job.events <= MAX_EVENTS for job in plan)
    assert len(plan) >= min(16, events // 1000)
    done = {job.number: job.events for job in plan if random.random() < 0.5}
    assert plan_jobs(events, 3, done) == [job for job in plan if job.number not in done]


@given(st.integers(1, 10**7), st.integers(0, 10**7))
def test_topping_up_reuses_no_job(events, more):
    done = {job.number: job.events for job in plan_jobs(events, 1, {})}
    plan = plan_jobs(events + more, 1, done)
    assert sum(job.events for job in plan) == more
    assert not done.keys() & {job.number for job in plan}


def test_a_job_with_a_larger_file_gets_more_events():
    def jobs(events, file_bytes, level):
        return len(plan_jobs(events, 1, {}, least_events(file_bytes, level)))

    assert jobs(16_000, 260_000, "parton") == 16
    assert jobs(16_000, 50_000_000, "hadron") == 1
    assert jobs(10**6, 50_000_000, "hadron") == 20
    assert jobs(10**6, 50_000_000, "parton") == 6


def test_no_two_jobs_share_their_random_numbers():
    seeds = [
        tuple(PlannedJob(seed, number, 1).sherpa_seeds({"card": card}))
        for seed in (*range(30), 2**31, 2**32 + 1)
        for number in range(1, 31)
        for card in "ab"
    ]
    assert len(set(seeds)) == len(seeds)
    assert all(0 < word < 2**31 for words in seeds for word in words)


COUNTER = (
    b"BEGIN YODA_COUNTER_V3 /RAW/_EVTCOUNT\nPath: /RAW/_EVTCOUNT\n---\n"
    b"# sumW\tsumW2\tnumEntries\n8e+07\t3e+12\t2.5e+03\nEND YODA_COUNTER_V3\n"
)


def test_events_are_counted_without_yoda(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "yoda.core", None)
    (tmp_path / "seed1-001.yoda.gz").write_bytes(gzip.compress(COUNTER))
    assert finished_jobs(tmp_path, 1) == {1: 2500}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(COUNTER, mtime=0)[:-5], "cut short"),
        (gzip.compress(COUNTER + b"BEGIN YODA_HISTO1D_V3 /A/h\n", mtime=0), "inside /A/h"),
        (gzip.compress(COUNTER.replace(b"\t2.5e+03", b""), mtime=0), "lacks its sumW"),
        (gzip.compress(COUNTER.replace(b"2.5e+03", b"nan"), mtime=0), "no event count"),
        (gzip.compress(COUNTER.replace(b"_EVTCOUNT", b"A/n"), mtime=0), "no event count"),
    ],
    ids=["gzip", "text", "column", "nan", "counter"],
)
def test_a_damaged_file_is_not_a_finished_job(tmp_path, content, cause):
    path = tmp_path / "seed1-001.yoda.gz"
    path.write_bytes(content)
    with pytest.raises(NnrwError, match=f"seed1-001.yoda.gz: .*{cause}.*delete it"):
        count_events(path)


def test_too_many_events():
    with pytest.raises(NnrwError, match="limit"):
        plan_jobs(10**30, 1, {})


def test_a_job_in_hdf5_is_not_run_again(tmp_path):
    (tmp_path / "seed1-001.yoda.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    with pytest.raises(NnrwError, match=r"seed1-001.yoda.h5.*HDF5"):
        finished_jobs(tmp_path, 1)
