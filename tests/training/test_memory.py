"""Training and predictions fit in memory, or are refused before they start."""

import tracemalloc

import numpy as np
import pytest

import nnrw
from benchmarks.speed import large_runs
from nnrw.base.model_file import MAX_BYTES as MAX_FILE_BYTES
from nnrw.base.model_file import MAX_HEADER_BYTES
from nnrw.training.memory import MAX_MODEL_BYTES
from nnrw.training.options import TrainingOptions
from nnrw.training.trainer import read_ratios, train_on


@pytest.fixture(scope="module")
def large_run():
    return large_runs.in_memory(4000)


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("work", "options"),
    [
        (nnrw.train, {"replicas": 1000}),
        (nnrw.train, {"recipe": "paper"}),
        (nnrw.validate, {"replicas": 200}),
        (nnrw.validate, {"recipe": "paper", "replicas": 2}),
    ],
)
def test_too_much_is_refused_before_it_is_allocated(large_run, work, options):
    def refused():
        with pytest.raises(nnrw.NnrwError, match=r"4,000 bins with 60 variations .* limit is 2.7"):
            work(large_run, **options)

    assert peak_bytes(refused) < 100e6


def test_no_model_is_trained_that_could_not_be_opened(large_run):
    assert MAX_MODEL_BYTES + MAX_HEADER_BYTES < MAX_FILE_BYTES
    with pytest.raises(nnrw.NnrwError, match=r"1\.99 GB as a model"):
        nnrw.train(large_run, replicas=650)


def test_the_estimate_bounds_what_training_takes(monkeypatch, toy_model):
    ratios = read_ratios(large_runs.in_memory(500))
    peak = peak_bytes(lambda: train_on(ratios, TrainingOptions(replicas=60)))
    monkeypatch.setattr("nnrw.training.memory.MAX_BYTES", peak)
    with pytest.raises(nnrw.NnrwError, match="would take"):
        train_on(ratios, TrainingOptions(replicas=60))


@pytest.mark.parametrize("call", ["predict", "central", "parameter_gradient"])
def test_too_large_a_batch_is_refused(toy_model, call):
    with pytest.raises(nnrw.NnrwError, match="a batch of 2,000,000 points is more than"):
        getattr(toy_model, call)(np.full(2_000_000, 0.117))


def test_a_batch_takes_little_more_than_its_answer(toy_model):
    curves = np.tile(toy_model.queries.curves(0.117), (20_000, 1))
    toy_model.predict(q_acc=curves[0])
    assert peak_bytes(lambda: toy_model.predict(q_acc=curves)) < 1.2 * 8 * 20_000 * 21 * 16


def test_too_large_a_covariance_is_refused(large_run):
    bands = nnrw.train(large_run, replicas=2).predict([0.117] * 7)
    with pytest.raises(nnrw.NnrwError, match="112,000,000 entries"):
        bands.covariance()
    assert bands["/LARGE/h3"].covariance().shape == (7, 100, 100)


def test_past_its_limit_leave_one_out_gives_way_to_omission(monkeypatch):
    points = [(a, s) for a in np.linspace(0.11, 0.124, 20) for s in np.geomspace(0.5, 2, 10)]
    run = nnrw.Toy([(round(a, 5), round(s, 4)) for a, s in points]).run(4000, files=8)
    monkeypatch.setattr("nnrw.validation.validator.MAX_LEFT_OUT", 199)
    validation = nnrw.validate(run, replicas=5)
    assert list(validation.checks) == ["omission"]
    assert validation.summary["checks"]["omission"]["worst_error"] < 0.002
