"""Which bins of two binnings are the same."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnrw.histograms.observables import Binning

SPELLINGS = [Binning("i", ((2, 3),)), Binning("s", (("2", "3"),)), Binning("s", (("2.0", "3e0"),))]


@pytest.mark.parametrize("one", SPELLINGS)
@pytest.mark.parametrize("other", SPELLINGS)
def test_a_number_is_the_same_label_however_it_is_spelt(one, other):
    assert one.matches(other)
    assert one.positions_in(other, 0.01).tolist() == [0, 1]


def test_other_labels_are_other_bins():
    own = Binning("s", (("2", "pi", "1000010020", "nan"),))
    theirs = Binning("s", (("nan", "1000010030", "pi", "2.5"),))
    assert not own.matches(theirs)
    assert own.positions_in(theirs, 0.01).tolist() == [-1, 2, -1, 0]
    assert SPELLINGS[0].positions_in(Binning("d", ((2.0, 3.0),)), 0.01).tolist() == [-1, -1]
    assert Binning("", ()).positions_in(Binning("", ()), 0.01).tolist() == [0]


axes = st.lists(st.integers(0, 6), min_size=2, unique=True).map(sorted).map(tuple)
planes = st.builds(Binning, st.just("di"), st.tuples(axes, axes), st.tuples(st.integers(0, 8)))


@given(own=planes, theirs=planes)
def test_positions_are_those_of_the_bins_with_the_same_description(own, theirs):
    index = {theirs.label(position): position for position in range(theirs.size)}
    expected = [index.get(own.label(position), -1) for position in range(own.size)]
    np.testing.assert_array_equal(own.positions_in(theirs, 0.01), expected)
