import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnrw.networks.replicas import random_rotation, smear


@given(sources=st.integers(1, 19), seed=st.integers(0, 1000))
def test_twenty_replicas_carry_nineteen_sources_exactly(sources, seed):
    rng = np.random.default_rng(seed)
    values, factor = rng.normal(size=5), rng.normal(size=(5, sources))
    replicas = smear(values, factor, 20, rng)
    assert replicas.mean(axis=1) == pytest.approx(values)
    assert np.cov(replicas) == pytest.approx(factor @ factor.T)


def test_more_sources_than_replicas_are_carried_on_average():
    rng = np.random.default_rng(1)
    factor = rng.normal(size=(3, 50))
    replicas = smear(np.zeros(3), np.broadcast_to(factor, (2000, 3, 50)), 5, rng)
    covariance = np.einsum("nir,njr->ij", replicas, replicas) / (2000 * 4)
    assert covariance == pytest.approx(factor @ factor.T, abs=3)


@pytest.mark.parametrize("replicas", [2, 20])
def test_a_rotation_keeps_the_mean_and_the_covariance(replicas):
    rotation = random_rotation(replicas, seed=1)
    assert rotation @ rotation.T == pytest.approx(np.eye(replicas))
    assert rotation.sum(axis=0) == pytest.approx(1)
