import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnrw.base.errors import NnrwError
from nnrw.sherpa.jobs import MAX_EVENTS, Job, count_events, finished_jobs, plan_jobs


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


def test_no_two_jobs_share_their_random_numbers():
    seeds = [
        tuple(Job(seed, number, 1).sherpa_seeds({"card": card}))
        for seed in (*range(30), 2**31, 2**32 + 1)
        for number in range(1, 31)
        for card in "ab"
    ]
    assert len(set(seeds)) == len(seeds)
    assert all(0 < word < 2**31 for words in seeds for word in words)


def test_a_cut_off_file_is_not_a_finished_job(tmp_path):
    text = b"\nPath: /RAW/_EVTCOUNT\n---\n# sumW\tsumW2\tnumEntries\n8e+07\t3e+12\t2.5e+03\nEND\n"
    path = tmp_path / "seed1-001.yoda.gz"
    path.write_bytes(gzip.compress(text))
    assert count_events(path) == 2500
    path.write_bytes(gzip.compress(text)[:-5])
    with pytest.raises(NnrwError, match="damaged"):
        count_events(path)


def test_too_many_events():
    with pytest.raises(NnrwError, match="limit"):
        plan_jobs(10**30, 1, {})


def test_a_job_in_hdf5_is_not_run_again(tmp_path):
    (tmp_path / "seed1-001.yoda.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    with pytest.raises(NnrwError, match=r"seed1-001.yoda.h5.*HDF5"):
        finished_jobs(tmp_path, 1)
