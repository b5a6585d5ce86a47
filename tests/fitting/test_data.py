"""What a fit makes of the data's normalisation, empty bins, error sources, energy and level."""

import dataclasses
import json
import tracemalloc

import numpy as np
import pytest

from nnrw import NnrwError, Toy, train
from nnrw.fitting.data_errors import variance_at
from nnrw.fitting.reference_data import Measurement
from nnrw.histograms.observables import Binning, Observable
from nnrw.inputs.run_setup import RunSetup
from tests.fitting.made_data import N_EM, T_LEAD, changed, exact, quick_fit


def renamed(run, paths):
    """Give the toy's histograms other paths, from {new: old}."""
    tallies = {
        new: dataclasses.replace(tally, observable=Observable(new, tally.observable.binning))
        for new, old in paths.items()
        for tally in [run.tallies[old]]
    }
    return dataclasses.replace(run, tallies=tallies)


def with_setup(thing, **setup):
    couplings = dataclasses.replace(thing.couplings, setup=RunSetup(**setup))
    return dataclasses.replace(thing, couplings=couplings)


@pytest.mark.parametrize("kept", [slice(0, 5), slice(3, 8), slice(0, 8)])
@pytest.mark.parametrize("closed", [False, True])
def test_data_that_was_cut_and_normalised_again(toy_model, normalised, closed, kept):
    model = normalised if closed else toy_model
    one = exact(model, 0.112, path=N_EM)[N_EM]
    edges = one.observable.binning.edges[0][kept.start : kept.stop + 1]
    value = one.value[kept] / (one.value[kept] @ np.diff(edges))
    observable = Observable(N_EM, Binning("d", (edges,)))
    result = quick_fit(model, {N_EM: Measurement(observable, value, {"e": 0.03 * value}, "test")})
    assert result.alphas_mz.value == pytest.approx(0.112, abs=0.03 * result.alphas_mz.error)
    assert result.histograms[N_EM]["shape_only"]


def test_the_user_may_choose_the_normalisation(toy_model):
    data = exact(toy_model, path=N_EM)
    default, shape = quick_fit(toy_model, data), quick_fit(toy_model, data, shape="N_em")
    assert (default.ndf, shape.ndf) == (7, 6)
    assert default.alphas_mz.error < shape.alphas_mz.error  # the overflow's share counts
    with pytest.raises(NnrwError, match="both --shape and --absolute"):
        quick_fit(toy_model, data, shape="N_em", absolute="TOY")


def test_plain_counts_from_runs_of_different_sizes(toy_run):
    def as_counts(run):
        tally = run.tallies[N_EM]
        weight = np.broadcast_to(run.shares[:, None, None], tally.weight.shape)
        counts = dataclasses.replace(tally, weight=weight, grows_with_events=True)
        return dataclasses.replace(run, tallies={N_EM: counts})

    result = quick_fit(train(as_counts(toy_run)), as_counts(Toy((), 0.114).run(95_000, seed=5)))
    assert abs(result.alphas_mz.value - 0.114) < 3 * result.alphas_mz.error < 1e-3
    assert not result.warnings


@pytest.mark.parametrize("label", ["total", "error"])
def test_empty_bins_are_not_exact_whatever_the_error_is_called(toy_model, label):
    tally = Toy((), 0.118).run(60, seed=2, files=1).tallies[T_LEAD]
    assert not tally.value[0].all()
    named, unnamed = (
        quick_fit(
            toy_model,
            {T_LEAD: Measurement(tally.observable, tally.value[0], {name: tally.error[0]}, "test")},
        ).alphas_mz
        for name in ("stats", label)
    )
    assert (unnamed.value, unnamed.error) == pytest.approx((named.value, named.error))
    assert abs(named.value - 0.118) < 2.5 * named.error


def test_a_placeholder_without_an_error_is_left_out(toy_model):
    data = exact(toy_model, path=N_EM, stat=0.01)
    measured = np.arange(8) != 3
    errors = {"stat": data[N_EM].errors["stat"] * measured}
    result = quick_fit(toy_model, changed(data, value=data[N_EM].value * measured, errors=errors))
    assert result.histograms[N_EM]["bins"] == 7
    assert result.alphas_mz.value == pytest.approx(0.115, abs=1e-5)


def test_a_source_belongs_to_its_analysis_unless_it_is_joined(toy_run):
    paths = "/ALPHA_2000_I1/h", "/BETA_2000_I2/h"
    model = train(renamed(toy_run, dict.fromkeys(paths, N_EM)))
    data = {}
    for path in paths:
        data |= exact(model, path=path, stat=0.002)
        data[path].errors["sys"] = (
            0.001 * model.parameter_gradient(0.115)[model.bins.slices[path], 0]
        )
    apart, joined = (
        quick_fit(model, data, **{option: "sys"}) for option in ("correlated", "joined")
    )
    assert list(apart.correlated) == ["ALPHA_2000_I1:sys", "BETA_2000_I2:sys"]
    assert list(joined.correlated) == ["sys"]
    # The source looks like a shift of alphaS, so two independent ones average down.
    both = np.hypot(*(apart.alphas_mz.errors[f"data {name}"] for name in apart.correlated))
    assert joined.alphas_mz.errors["data sys"] / both == pytest.approx(2**0.5, rel=0.15)
    assert list(quick_fit(model, data, correlated="BETA*:sys").correlated) == ["BETA_2000_I2:sys"]


def test_energy_and_level_must_agree_where_both_are_known(toy_model, tmp_path):
    model, run = with_setup(toy_model, energy=91.2, level="parton"), Toy((), 0.114).run(20_000, 4)
    with pytest.raises(NnrwError, match=r"is at 133 GeV, and the model at 91\.2 GeV"):
        quick_fit(model, with_setup(run, energy=133.0))
    hadrons = with_setup(run, energy=91.1876, level="hadron")
    with pytest.raises(NnrwError, match=r"at hadron level, .* --data-level parton"):
        quick_fit(model, hadrons)
    corrected = quick_fit(model, hadrons, select="N_em", data_level="parton")
    corrected.save(tmp_path)
    saved = json.loads((tmp_path / "fit.json").read_text("utf-8"))
    assert saved["model"] == {"energy": 91.2, "level": "parton"}
    assert saved["data"] == {"energy": 91.1876, "level": "parton"}
    assert "data: unknown energy, unknown level" in str(quick_fit(model, with_setup(run)))


@pytest.mark.rivet
def test_a_rivet_3_name_finds_the_rivet_4_one(toy_run):
    old, new = "/ALEPH_2004_S5765862/h", "/ALEPH_2004_I636645/h"
    data = Toy((), 0.114).run(20_000, seed=4)
    fits = [
        quick_fit(train(renamed(toy_run, {own: N_EM})), renamed(data, {other: N_EM}), select=other)
        for own, other in [(old, new), (new, old), (new, new)]
    ]
    values = [result.alphas_mz.value for result in fits]
    assert np.ptp(values) < 0.05 * fits[0].alphas_mz.error


def test_discrete_labels_match_by_meaning(toy_model):
    def labelled(labels):
        return Observable(N_EM, Binning("s", (tuple(labels),)))

    observables = [toy_model.bins.observables[0], labelled(map(str, range(8)))]
    bins = dataclasses.replace(toy_model.bins, observables=observables)
    model = dataclasses.replace(toy_model, bins=bins)
    data = changed(exact(model, path=N_EM), observable=labelled(f"{n}.0" for n in range(8)))
    assert quick_fit(model, data).histograms[N_EM]["bins"] == 8


def test_memory_grows_in_step_with_the_bins(toy_model):
    copies, edges = 500, tuple(map(float, range(4001)))
    one, networks = toy_model.bins.of(N_EM), toy_model.networks
    arrays = {name: np.concatenate([getattr(one, name)] * copies) for name in one.ARRAYS}
    bins = dataclasses.replace(
        one, observables=[Observable(N_EM, Binning("d", (edges,)))], **arrays
    )
    networks = dataclasses.replace(
        networks,
        weights=np.tile(networks.weights[..., 8:], copies),
        logarithmic=np.tile(networks.logarithmic[8:], copies),
    )
    model = dataclasses.replace(toy_model, bins=bins, networks=networks)
    data = exact(model, path=N_EM, stat=0.05, sys=0.02)
    tracemalloc.start()
    result = quick_fit(model, data, correlated="sys")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 4000**2, "that is one dense covariance"
    assert result.alphas_mz.value == pytest.approx(0.115, abs=1e-5)


def test_a_bin_with_one_light_entry_gets_its_neighbours_weight():
    value = np.array([0.01, 50.0, 200.0])  # the others have weights of 1
    variance = variance_at(np.array([4.0, 50, 200]), np.sqrt([1e-4, 50, 200]), value, np.ones(3))
    assert variance == pytest.approx([4, 50, 200])
