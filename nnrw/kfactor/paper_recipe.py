"""The k-factor paper's training (its sections 2.2 and 2.3)."""

import numpy as np

from nnrw.arrays import Array
from nnrw.errors import NnrwError
from nnrw.kfactor.model import History
from nnrw.kfactor.scaling import OutputScaling
from nnrw.kfactor.table import KFactorTable
from nnrw.perceptrons import Perceptrons, layer_slices
from nnrw.training.rmsprop import Sample, rmsprop

EPOCHS = 100_000
MAX_CORRELATED_POINTS = 400  # each replica inverts the covariance of its own halves


def fit_paper(
    table: KFactorTable,
    inputs: Array,
    scaling: OutputScaling,
    noise: Array,
    sizes: tuple[int, ...],
    epochs: int,
    rng: np.random.Generator,
    device: str,
) -> tuple[Perceptrons, History]:
    """Train on a random half of each replica `table.k + noise`, and stop by the other half."""
    if table.covariance is not None and len(table) > MAX_CORRELATED_POINTS:
        raise NnrwError(
            f"with a covariance matrix the paper's recipe takes up to {MAX_CORRELATED_POINTS} rows"
        )
    replicas = table.k + noise
    order = rng.permuted(np.tile(np.arange(len(table)), (len(replicas), 1)), axis=1)
    halves = np.array_split(order, 2, axis=1)
    training, validation = (
        Sample(
            inputs[rows],
            (np.take_along_axis(replicas, rows, 1) - scaling.centre) / scaling.spread,
            scaling.spread * np.array([table.select(own).whitening for own in rows]),
        )
        for rows in halves
    )
    # Keras starts a dense layer with Glorot's uniform weights and no bias.
    limits = np.concatenate(
        [
            np.tile([np.sqrt(6 / (n_in + n_out))] * n_in + [0], n_out)
            for _, n_in, n_out in layer_slices(sizes)
        ]
    )
    start = limits * rng.uniform(-1, 1, (len(replicas), len(limits)))
    parameters, stopped = rmsprop(start, sizes, "tanh", training, validation, epochs, device)
    networks = Perceptrons.from_parameters(parameters, sizes, "tanh")

    unsmeared = scaling(networks(inputs)) - noise
    chi2 = (
        np.array([table.select(own).chi2(k[own]) for own, k in zip(rows, unsmeared, strict=True)])
        / rows.shape[1]
        for rows in halves
    )
    return networks, History(stopped, *chi2)
