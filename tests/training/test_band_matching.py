"""The band of 20 replicas is steady between seeds, and is the band of many independent draws."""

import dataclasses

import numpy as np
import pytest

from nnrw import Toy
from nnrw.ratios.ratios import Ratios
from nnrw.training.options import TrainingOptions
from nnrw.training.trainer import train_on

EVENTS = 10_000
SEPARATE = (0.118, 1.0), (0.11, 1.0), (0.124, 1.0), (0.118, 0.5), (0.118, 2.0)
POINTS = np.array([(0.121, 0.8), (0.11, 1.0), (0.118, 1.7), (0.1181, 1.01), (0.112, 1.9)]).T


def normalised(run):
    """Return the run with its histograms scaled to their area in every stream."""
    tallies = {
        path: dataclasses.replace(tally, weight=tally.total.sum(axis=-1, keepdims=True))
        for path, tally in run.tallies.items()
    }
    return dataclasses.replace(run, tallies=tallies)


INPUTS = {
    "3 jobs": lambda: [Toy().run(EVENTS, 1, 3, jobs=1)],
    "32 jobs, normalised": lambda: [normalised(Toy().run(EVENTS, 1, 32, jobs=1))],
    "separate runs": lambda: [Toy((), *at).run(EVENTS, n, 1, 1) for n, at in enumerate(SEPARATE)],
}


@pytest.fixture(scope="module", params=INPUTS)
def ratios(request):
    return Ratios.of(INPUTS[request.param]())


@pytest.fixture(scope="module")
def models(ratios):
    return [train_on(ratios, TrainingOptions(seed=seed)) for seed in range(4)]


@pytest.fixture(scope="module")
def unmatched(ratios):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("nnrw.ratios.ratios.MAX_MATCHED_STREAMS", 0, raising=False)
        return train_on(ratios, TrainingOptions(replicas=1000))


def band(model):
    return model.predict(*POINTS).ratio_error[:, model.bins.entries >= 100]


def with_draws(model):
    """Return the replicas' mean correlations with the nominal's noise, and with the runs' own."""
    fitted = model.predict(*np.transpose(SEPARATE[1:])).ratios[:, 1:]
    drawn = model.bins.noise.T, model.run_ratios[:, 1:]
    return [np.mean(standardised(fitted) * standardised(draws)) for draws in drawn]


def standardised(replicas):
    return (replicas - replicas.mean(-2, keepdims=True)) / replicas.std(-2, keepdims=True)


def test_the_band_is_steady_though_the_replicas_differ(models):
    bands = np.array(list(map(band, models)))
    assert np.max(bands.max(axis=0) / bands.min(axis=0)) < 1.1
    first, second = (model.predict(*POINTS) for model in models[:2])
    assert np.array_equal(first.ratio, second.ratio)
    change = (np.sort(first.replicas, axis=1) - np.sort(second.replicas, axis=1)).std(axis=1)
    assert np.median(change / first.error) > 0.1


@pytest.mark.parametrize("ratios", ["3 jobs", "separate runs"], indirect=True)
def test_the_band_is_that_of_many_independent_draws(models, unmatched):
    miss = band(models[0]) / band(unmatched) - 1
    assert np.sqrt(np.mean(miss**2)) < 0.05


@pytest.mark.parametrize("ratios", ["32 jobs, normalised"], indirect=True)
def test_at_a_training_point_the_band_is_the_ratio_s_own_error(ratios, models):
    errors = np.concatenate(list(map(ratios.errors, ratios.histograms))).T
    bands = models[0].predict(q_acc=ratios.couplings.q_acc)
    populated = bands.bins.entries >= 100
    assert bands.ratio_error[:, populated] == pytest.approx(errors[:, populated], rel=0.1)


@pytest.mark.parametrize("ratios", ["separate runs"], indirect=True)
def test_the_replicas_go_with_the_draws_that_fits_use(models, unmatched):
    for model in models:
        assert with_draws(model) == pytest.approx(with_draws(unmatched), abs=0.1)


@pytest.mark.parametrize("ratios", ["32 jobs, normalised", "separate runs"], indirect=True)
def test_a_torch_device_gives_what_numpy_does(ratios, models):
    on_torch = train_on(ratios, TrainingOptions(seed=0, device="cpu:0"))
    assert on_torch.central(*POINTS) == pytest.approx(models[0].central(*POINTS), rel=1e-5)
    assert band(on_torch) == pytest.approx(band(models[0]), rel=0.05)
