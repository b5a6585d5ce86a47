"""The k-factor paper's training (its sections 2.2 and 2.3)."""

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.base.errors import NnrwError
from nnrw.kfactor.blocks import TRAINED_NUMBERS, blocks, outputs_of
from nnrw.kfactor.model import History
from nnrw.kfactor.scaling import OutputScaling
from nnrw.kfactor.table import KFactorTable
from nnrw.networks.perceptrons import Perceptrons, layer_slices
from nnrw.networks.whitening import PointMatrix
from nnrw.training.rmsprop import Sample, rmsprop

EPOCHS = 100_000  # the paper's
MAX_COVARIANCE_ROWS = 400  # each replica inverts the covariance of its own halves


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
    if table.covariance is not None and len(table) > MAX_COVARIANCE_ROWS:
        raise NnrwError(
            f"with a covariance matrix the paper's recipe takes up to {MAX_COVARIANCE_ROWS} rows"
        )
    order = np.tile(np.arange(len(table), dtype=np.int32), (len(noise), 1))
    halves = np.array_split(rng.permuted(order, axis=1, out=order), 2, axis=1)

    def sample(rows: Indices, smearing: Array) -> Sample:
        return Sample(
            inputs[rows],
            (np.take_along_axis(table.k + smearing, rows, 1) - scaling.centre) / scaling.spread,
            PointMatrix.stack([table.select(own).whitening for own in rows]).scaled(scaling.spread),
        )

    # Keras starts a dense layer with Glorot's uniform weights and no bias.
    limits = np.concatenate(
        [
            np.tile([np.sqrt(6 / (n_in + n_out))] * n_in + [0], n_out)
            for _, n_in, n_out in layer_slices(sizes)
        ]
    )
    start = limits * rng.uniform(-1, 1, (len(noise), len(limits)))
    parameters, stopped = np.empty_like(start), np.empty(len(start), int)
    per_row = max(sum(sizes), 0 if table.covariance is None else len(table) // 2)
    for some in blocks(len(start), per_row * len(table), TRAINED_NUMBERS):
        training, validation = (sample(rows[some], noise[some]) for rows in halves)
        parameters[some], stopped[some] = rmsprop(
            start[some], sizes, "tanh", training, validation, epochs, device
        )
    networks = Perceptrons.from_parameters(parameters, sizes, "tanh")

    unsmeared = scaling(outputs_of(networks, inputs)) - noise
    chi2 = (
        np.array([table.select(own).chi2(k[own]) for own, k in zip(rows, unsmeared, strict=True)])
        / rows.shape[1]
        for rows in halves
    )
    return networks, History(stopped, *chi2)
