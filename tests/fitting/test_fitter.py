import dataclasses
import json

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from nnrw import Bands, Model, NnrwError, Toy, train
from nnrw.fitting import fit
from nnrw.fitting.reference_data import Measurement
from nnrw.histograms.observables import Binning, Observable
from tests.fitting.made_data import N_EM, T_LEAD, changed, exact, quick_fit, with_bins


def test_a_prediction_gives_back_its_parameters(toy_model):
    data = exact(toy_model, 0.115, 1.4) | exact(toy_model, 0.115, 1.4, N_EM)
    fixed, free = fit(toy_model, data, scale=1.4), fit(toy_model, data, free=["alphas", "scale"])
    assert fixed.alphas_mz.value == pytest.approx(0.115, abs=0.03 * fixed.alphas_mz.error)
    assert free.alphas_mz.value == pytest.approx(0.115, abs=0.1 * free.alphas_mz.error)
    assert free.scale.value == pytest.approx(1.4, abs=0.1 * free.scale.error)
    assert (fixed.ndf, free.ndf) == (15, 14)
    assert free.correlation > 0.9
    assert free.alphas_mz.error > 3 * fixed.alphas_mz.error


@pytest.mark.parametrize("correlated", [(), "lumi", "l*"])
def test_it_agrees_with_a_textbook_chi2(toy_model, correlated):
    model = with_bins(toy_model, entries=np.full(16, np.nan))  # so errors are taken as quoted
    data = exact(model, sys=0.02, lumi=0.05)
    value, errors = data[T_LEAD].value * (1.03 + 0.02 * np.sin(np.arange(8))), data[T_LEAD].errors
    result = fit(model, changed(data, value=value), correlated=correlated, absolute="t_lead")
    bands = model.predict(result.alphas_mz.value)[T_LEAD]
    lumi = np.outer(errors["lumi"], errors["lumi"]) if correlated else np.diag(errors["lumi"] ** 2)
    covariance = np.diag(errors["sys"] ** 2 + bands.stats**2) + lumi + bands.covariance()

    def chi2(alphas):
        residual = value - model.predict(alphas)[T_LEAD].value
        return residual @ np.linalg.solve(covariance, residual)

    best, error = minimize_scalar(chi2, bounds=(0.11, 0.125)), result.alphas_mz.error
    assert result.alphas_mz.value == pytest.approx(best.x, abs=0.05 * error)
    assert result.chi2 == pytest.approx(best.fun, rel=0.01)
    assert (chi2(best.x - error) + chi2(best.x + error)) / 2 - best.fun == pytest.approx(
        1, abs=0.03
    )
    assert set(result.alphas_mz.errors) == {"data sys", "data lumi", "nominal", "model"}
    printed = {line.rpartition("  ")[2] for line in result.alphas_mz.breakdown()}
    assert printed == {"data sys", "data lumi", "stats", "nnrw"}
    assert np.linalg.norm(list(result.alphas_mz.errors.values())) == pytest.approx(error)
    assert list(result.correlated) == ["lumi"] * bool(correlated)


@pytest.mark.parametrize(("events", "model_events"), [(300, 1e7), (1e7, 300)])
@pytest.mark.parametrize("closed", [False, True])
def test_pulls_of_multinomial_samples(toy_model, normalised, closed, events, model_events):
    """Few counts bias a fit that takes errors as quoted, and normalising correlates the bins."""
    base, rng = normalised if closed else toy_model, np.random.default_rng(1)
    volumes, pulls, chi2 = normalised.bins.area, [], []

    def sample(value, size):
        shares = (value * volumes).reshape(2, 8)
        counts = [rng.multinomial(size, [*share, 1 - share.sum()])[:-1] for share in shares]
        counts = np.array(counts, float)
        scale = shares.sum(1, keepdims=True) / counts.sum(1, keepdims=True) if closed else 1 / size
        return (counts * scale).ravel() / volumes, (counts**0.5 * scale).ravel() / volumes, counts

    for _ in range(400):
        nominal, stats, counts = sample(base.bins.nominal, model_events)
        model = with_bins(
            base, nominal=nominal, stats=stats, entries=counts.ravel(), noise=0 * base.bins.noise
        )
        model = dataclasses.replace(model, provenance={"runs": [{"events": model_events}]})
        value, error, _ = sample(base.central(0.116), events)
        data = Measurement(base.bins.observables[1], value[8:], {"stats": error[8:]}, "test")
        result = quick_fit(model, {N_EM: data}, select=N_EM)
        pulls.append((result.alphas_mz.value - 0.116) / result.alphas_mz.error)
        chi2.append(result.chi2)
    assert result.ndf == 7 - closed
    assert abs(np.mean(pulls)) < 0.2
    assert np.std(pulls) == pytest.approx(1, abs=0.15)
    assert np.mean(chi2) == pytest.approx(result.ndf, abs=0.9)


def test_only_the_shape_of_a_normalised_histogram_counts(normalised, caplog):
    data = exact(normalised, sys=0.02, lumi=0.1)
    one = data[T_LEAD]
    scaled = changed(data, value=50 * one.value, errors={"sys": 50 * one.errors["sys"]})
    plain, with_lumi = quick_fit(normalised, scaled), quick_fit(normalised, data, correlated="lumi")
    assert "multiplied by 0.02" in caplog.text
    assert plain.alphas_mz.value == pytest.approx(with_lumi.alphas_mz.value, abs=1e-5)
    assert plain.alphas_mz.error == pytest.approx(with_lumi.alphas_mz.error, rel=1e-3)
    # Within a range, the other bins can make up for it, so it no longer cancels.
    part = quick_fit(normalised, data, correlated="lumi", ranges=[(1, 700)])
    assert (plain.ndf, part.ndf) == (6, 4)
    assert part.alphas_mz.errors["data lumi"] > 0.3 * part.alphas_mz.error


def test_a_histogram_given_twice_adds_nothing():
    """The second is a copy of the first, so the two share all their events."""
    run = Toy().run(20_000)
    tally = run.tallies[N_EM]
    twin = dataclasses.replace(tally, observable=Observable("/A/twin", tally.observable.binning))
    model = train(dataclasses.replace(run, tallies={N_EM: tally, "/A/twin": twin}))
    data = exact(model, path=N_EM, stats=0.02) | exact(model, path="/A/twin", stats=0.02)
    one, both = quick_fit(model, data, select="twin"), quick_fit(model, data)
    assert both.alphas_mz.error == pytest.approx(one.alphas_mz.error, rel=0.05)


def test_scale_variation_is_the_fit_at_other_scales(toy_model):
    data = exact(toy_model, 0.116)
    result = fit(toy_model, data, scale_variation=1.3)
    again = [quick_fit(toy_model, data, scale=s).alphas_mz.value for s in (1 / 1.3, 1.3)]
    assert result.scale_uncertainty == pytest.approx(np.subtract(again, 0.116), abs=3e-5)
    assert again[0] < 0.115 < 0.117 < again[1]
    far = fit(toy_model, data, scale_variation=50)
    assert far.scale_uncertainty is None
    assert "no scale-variation uncertainty" in far.warnings[0]


def test_ranges_choose_bins_by_histogram(toy_model):
    data = exact(toy_model) | exact(toy_model, path=N_EM)
    spoilt = data[N_EM].value * np.where(np.arange(8) < 2, 3, 1)
    data |= changed({N_EM: data[N_EM]}, value=spoilt)
    result = quick_fit(toy_model, data, ranges=[("N_em", 1.5, 4.5), ("N_em", 5, np.inf)])
    assert [part["bins"] for part in result.histograms.values()] == [8, 5]
    assert result.chi2 < 0.01
    assert "does not describe the data" in str(quick_fit(toy_model, data))


@pytest.mark.parametrize(
    ("alphas", "words"), [(0.1239, "within its error"), (0.128, "is past"), (0.14, "no minimum")]
)
def test_the_edge_of_the_training_is_named_first(toy_model, alphas, words):
    result = quick_fit(toy_model, exact(toy_model, alphas))
    assert result.alphas_mz.at_edge
    assert words in str(result).splitlines()[0]
    assert "0.108 to 0.124" in json.loads(json.dumps(result.to_mapping()))["warnings"][0]


def test_shared_bins_are_fitted_and_other_bins_refused(toy_model, caplog):
    data = exact(toy_model)
    one, edges = data[T_LEAD], data[T_LEAD].observable.binning.edges[0]

    def rebinned(edges, rows):
        observable = Observable(T_LEAD, Binning("d", (tuple(edges),)))
        errors = {"sys": one.errors["sys"][rows]}
        return changed(data, observable=observable, value=one.value[rows], errors=errors)

    fewer = quick_fit(toy_model, rebinned([float(f"{x:.5g}") for x in edges[3:]], slice(3, 8)))
    assert (fewer.ndf, fewer.chi2) == (3, pytest.approx(0, abs=0.01))
    assert "has 5 bins and the model 8" in caplog.text
    merged = rebinned([edges[0], *edges[2:]], slice(1, 8))
    with pytest.raises(NnrwError, match=r"bins don't match.*1 to 13\.16"):
        fit(toy_model, merged)
    assert quick_fit(toy_model, merged, ranges=[(13, 1e5)], absolute="t_lead").ndf == 5


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"free": "mass"}, "no parameter .* only alphas, scale"),
        ({"free": "scale", "scale": 2}, "not both"),
        ({"scale": 100}, "far outside"),
        ({"scale_variation": 0}, "from 1 to 100"),
        ({"correlated": "lumi"}, "no error source 'lumi'; it has sys"),
        ({"select": "thrust"}, "no path that matches thrust"),
        ({"select": "("}, "not a regular expression"),
        ({"select": "N_em"}, "no data for /NNRW_TOY/N_em"),
        ({"ranges": [(5, 1)]}, "is empty"),
        ({"ranges": [(1, 2)]}, "no bin with a value in the range"),
        ({"ranges": [(1, 4)], "free": "scale"}, "too few bins"),
    ],
)
def test_bad_requests(toy_model, options, words):
    with pytest.raises(NnrwError, match=words):
        fit(toy_model, exact(toy_model), **options)


def test_a_histogram_that_the_run_never_filled_is_left_out(toy_model, caplog):
    data = exact(toy_model) | exact(toy_model, path=N_EM)
    model = with_bins(toy_model, nominal=toy_model.bins.nominal * (np.arange(16) < 8))
    assert list(quick_fit(model, data).histograms) == [T_LEAD]
    assert "did not fill /NNRW_TOY/N_em" in caplog.text
    with pytest.raises(NnrwError, match="did not fill"):
        fit(model, data, select="N_em")


def test_data_without_errors_is_refused(toy_model):
    with pytest.raises(NnrwError, match="has no errors"):
        fit(toy_model, exact(toy_model, sys=0))


def test_a_separate_toy_run_closes(toy_model):
    result = fit(toy_model, Toy(variations=(), alphas_mz=0.114).run(100_000, seed=7))
    assert abs(result.alphas_mz.value - 0.114) < 3 * result.alphas_mz.error < 1e-3
    assert not result.warnings


def test_a_minimum_on_a_kink_is_found_and_no_more_precise(toy_model, monkeypatch):
    """Bins that change their slope at the best coupling, against the residuals, make a cusp."""
    data, kink = exact(toy_model, sys=0.1), np.resize([1.0, -1.0], 16)
    data = changed(data, value=data[T_LEAD].value * (1 - 0.1 * kink[:8]))
    smooth = quick_fit(toy_model, data, absolute="t_lead").alphas_mz
    predict = Model.predict

    def kinked(model, **options):
        bands = predict(model, **options)
        distance = np.abs(options["parameters"]["alphas"] - np.float64(smooth.value))
        return Bands(bands.bins, bands.ratios * (1 + 15 * distance[..., None, None] * kink))

    monkeypatch.setattr(Model, "predict", kinked)
    monkeypatch.setattr(Model, "central", lambda *point, **options: kinked(*point, **options).value)
    result = quick_fit(toy_model, data, absolute="t_lead")
    assert not result.warnings
    assert result.alphas_mz.value == pytest.approx(smooth.value, abs=0.2 * smooth.error)
    assert result.alphas_mz.error == pytest.approx(smooth.error, rel=0.1)
