import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from nnrw import NnrwError
from nnrw.fitting.covariance import Block, Covariance
from nnrw.fitting.normalisation import Normalisation


@given(st.lists(st.integers(2, 6), min_size=1, max_size=4), st.integers(0, 3), st.integers(0, 999))
def test_it_is_the_dense_covariance_of_normalised_bins(sizes, sources, seed):
    rng, blocks, shares, dense = np.random.default_rng(seed), [], [], []
    for size in sizes:
        value, variance, widths = rng.uniform(0.5, 2, (3, size + 1))
        rule = Normalisation(widths, widths @ value, shape_only=True)
        jacobian = np.eye(size + 1) - np.outer(value / (widths @ value), widths)
        dense.append((jacobian * variance @ jacobian.T)[:-1, :-1])
        _, overlap, total = rule.block(variance, value)
        blocks.append(Block(variance[:-1], overlap[:-1], total))
        shares.append(rule.share(value)[:-1])
        gain = rng.standard_normal((size, 2))
        assert blocks[-1].along(gain, shares[-1]) == pytest.approx(
            np.diag(gain.T @ dense[-1] @ gain)
        )
    shifts, rows = (rng.standard_normal((sum(sizes), columns)) for columns in (sources, 2))
    matrix, covariance = block_diag(*dense) + shifts @ shifts.T, Covariance(blocks, shares, shifts)
    assert covariance.solve(rows) == pytest.approx(np.linalg.solve(matrix, rows))
    assert covariance.log_determinant == pytest.approx(np.linalg.slogdet(matrix)[1])


def test_a_bin_without_an_error_of_its_own_is_refused():
    with pytest.raises(NnrwError, match="singular"):
        Covariance([Block.independent(np.array([1.0, 0.0]))], [np.zeros(2)], np.ones((2, 1)))
