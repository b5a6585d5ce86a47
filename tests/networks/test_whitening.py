import numpy as np
import pytest
import torch

from nnrw.networks.whitening import PointMatrix


@pytest.mark.parametrize("correlation", [0, 0.6])
def test_whitening_gives_chi2_and_undoes_the_cholesky_factor(correlation):
    rng = np.random.default_rng(1)
    errors, residuals = rng.uniform(1, 3, 4), rng.normal(size=(4, 4))  # square, to mistake axes
    covariance = np.outer(errors, errors) * (correlation + (1 - correlation) * np.eye(4))
    factor = PointMatrix.cholesky(errors, covariance if correlation else None)
    whiten, solved = factor.inverse(), np.linalg.solve(covariance, residuals.T).T
    np.testing.assert_allclose((whiten(residuals) ** 2).sum(1), (residuals * solved).sum(1))
    np.testing.assert_allclose(whiten.gram()(residuals), solved)
    np.testing.assert_allclose(factor(whiten(residuals)), residuals)

    stack = PointMatrix.stack([whiten.scaled(n) for n in range(4)]).map(torch.tensor)
    pulls = stack(torch.tensor(residuals[:, None]))[:, 0]
    np.testing.assert_allclose(pulls.numpy(), np.arange(4)[:, None] * whiten(residuals))
