"""Runs at other plain parameters, as variations of a nominal."""

import dataclasses

import numpy as np
import pytest

import nnrw
from nnrw.inputs.couplings import Couplings, Shower, Variation
from nnrw.inputs.parameters import Parameter
from nnrw.inputs.relating import as_variations, joined_plain
from nnrw.inputs.run_setup import RunSetup
from nnrw.inputs.running import Curves, coupling
from nnrw.ratios.ratios import Ratios

CSS = Shower(2, True, 1, 1.0, 0.0, 91.1876, (1.42, 4.92, 172.5))


def sherpa(cutoff=1.0, loops=2, **plain):
    """As the hook describes a run: its scales start at its cutoff."""
    shower, mu2 = (
        dataclasses.replace(CSS, cutoff_mu2=cutoff, loops=loops),
        np.geomspace(cutoff, 8317, 60),
    )
    listed = {name: Parameter(name, name, value, (value, value)) for name, value in plain.items()}
    run = Couplings("test", mu2, shower, 0.118, 1.0, coupling(shower, mu2, 0.118), {}, plain=listed)
    up = Variation(Curves(run).q_acc(0.124, 0.7), 0.124, 0.7)
    return dataclasses.replace(run, variations={"up": up})


@pytest.mark.parametrize("value", [4.0, 2.0], ids=["pT2", "pT"])
def test_a_run_at_another_cutoff_has_the_curves_that_a_query_at_its_point_gets(value):
    nominal = sherpa(pt=1.0)
    related = as_variations(nominal, sherpa(4.0, pt=value), "other")
    assert np.all(related[""].q_acc == 1)
    assert related["up"].q_acc == pytest.approx(nominal.variations["up"].q_acc)
    assert related[""].plain == related["up"].plain == {"pt": value}


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (sherpa(4.0, pt=1.0), "no plain parameter changes with it"),
        (sherpa(4.0, pt=3.0), "no plain parameter changes with it"),
        (sherpa(4.0, loops=1, pt=4.0), "more than the cutoff"),
        (sherpa(pt=1.0, kt=2.0), "sets kt to 2, and the model has no such parameter"),
    ],
)
def test_a_change_that_no_parameter_holds_is_refused(other, cause):
    with pytest.raises(nnrw.NnrwError, match=f"^other: .*{cause}"):
        as_variations(sherpa(pt=1.0), other, "other")


def test_every_run_must_give_a_parameter_that_has_no_default():
    with pytest.raises(nnrw.NnrwError, match="first: does not list the parameter kt, which second"):
        joined_plain([("first", sherpa()), ("second", sherpa(kt=2.0))])


def changed(run, **changes):
    return dataclasses.replace(run, couplings=dataclasses.replace(run.couplings, **changes))


def test_only_the_settings_that_are_parameters_may_differ(toy_run):
    other = nnrw.Toy((), cutoff=2).run(2000, seed=2)
    assert Ratios.of([toy_run, other]).couplings.setup.settings == {}
    setup = RunSetup(settings={"cutoff": "2.0", "flavours": "4"})
    with pytest.raises(nnrw.NnrwError, match=r"\(flavours is 4, not the default\)"):
        Ratios.of([toy_run, changed(other, setup=setup)])


def test_runs_that_leave_the_coupling_alone_do_not_complete_cut_off_weights(toy_run):
    shower = dataclasses.replace(toy_run.couplings.shower, reweight_cutoff=5.0)
    curves = Curves(dataclasses.replace(toy_run.couplings, shower=shower))
    variations = {
        name: dataclasses.replace(one, q_acc=curves.q_acc(one.alphas_mz, one.scale))
        for name, one in toy_run.couplings.variations.items()
    }
    nominal = changed(toy_run, shower=shower, variations=variations)
    assert Ratios.of([nominal, nnrw.Toy((), cutoff=2).run(2000, seed=2)]).couplings.is_cut_off
    assert not Ratios.of([nominal, nnrw.Toy((), 0.11).run(2000, seed=2)]).couplings.is_cut_off
