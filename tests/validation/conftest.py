"""Small toy runs, and ways to alter them."""

import dataclasses

import pytest

from nnrw.toy.toy import Toy


@pytest.fixture(scope="session")
def toy_run():
    return Toy().run(200_000, seed=11, jobs=1)


@pytest.fixture(scope="session")
def spoil():
    """Multiply one variation's content of one bin by a factor."""

    def spoiled(run, name, path, index, factor):
        total = run.tallies[path].total.copy()
        total[:, 1 + list(run.couplings.variations).index(name), index] *= factor
        tally = dataclasses.replace(run.tallies[path], total=total)
        return dataclasses.replace(run, tallies={**run.tallies, path: tally})

    return spoiled
