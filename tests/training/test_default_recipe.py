import numpy as np

from nnrw import Toy, train


def test_several_runs_with_weights_give_a_band_of_their_noise():
    """Taken as signal, their weights' disagreement at one point makes the band overflow."""
    point, variations = (0.115, 1.5), [(a, s) for a in (0.11, 0.118, 0.124) for s in (0.5, 1, 2)]
    truth, pulls = Toy((), *point).run(500_000, seed=99).tallies, []
    for seed in range(0, 30, 3):
        toys = [Toy(variations, alphas) for alphas in (0.118, 0.112, 0.122)]
        bands = train([toy.run(20_000, seed + k) for k, toy in enumerate(toys)]).predict(*point)
        pulls += [(bands[p].value - truth[p].value[0]) / bands[p].total_error for p in truth]
    assert 0.75 < np.sqrt(np.mean(np.square(pulls))) < 1.25
