from hypothesis import given
from hypothesis import strategies as st
from nnrw_toy import paper

from nnrw.toy.toy import Toy
from nnrw.validation.design import axes
from nnrw.validation.folds import Folds

ALONE, GRID = Toy().couplings(), Toy(paper.GRID).couplings()


def points(couplings, names):
    return {(couplings.variations[n].alphas_mz, couplings.variations[n].scale) for n in names}


def test_axes_hold_the_variations_of_one_parameter_in_order():
    alphas, scale = axes(GRID)
    assert (scale.parameter.name, scale.values) == ("scale", [0.25, 0.5, 1.5, 2, 4])
    assert (alphas.parameter.name, len(alphas.values)) == ("alphas", 9)


def test_extremes_are_the_axis_ends_and_the_far_corners():
    ends = {(0.118, 0.25), (0.118, 4), (0.108, 1), (0.124, 1)}
    assert points(ALONE, Folds(ALONE).extremes) == ends
    assert points(GRID, Folds(GRID).extremes) == ends | {(0.124, 0.25), (0.108, 4)}


def test_the_end_next_to_the_nominal_is_not_extreme():
    one_sided = Toy([(0.12, 1), (0.122, 1), (0.124, 1)]).couplings()
    assert points(one_sided, Folds(one_sided).extremes) == {(0.124, 1)}


@given(omit=st.integers(1, 12), seed=st.integers(0, 1000))
def test_omission_takes_as_many_of_each_kind_and_keeps_the_extremes(omit, seed):
    for fold in Folds(ALONE).random_omissions(omit, 3, seed):
        assert not Folds(ALONE).extremes & set(fold)
        counts = [len(set(fold) & set(axis.names)) for axis in axes(ALONE)]
        assert counts == [min(omit, 7), min(omit, 9)]
