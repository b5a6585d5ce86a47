"""From ratios to the shower paper's networks, for many training sets in one batch."""

import logging
from collections.abc import Collection, Sequence

import numpy as np

from nnrw.base.arrays import Array, Mask, block_diagonal
from nnrw.base.errors import NnrwError
from nnrw.networks.networks import PaperNetworks
from nnrw.networks.replicas import standard_draws
from nnrw.ratios.ratios import Ratios
from nnrw.training.options import TrainingOptions
from nnrw.training.shower_paper import MAX_STEPS, PaperReport, train_paper


def paper_networks(
    ratios: Ratios,
    folds: Sequence[Collection[str]],
    trained: Mask,
    options: TrainingOptions,
    smeared: bool = True,
) -> tuple[list[PaperNetworks], PaperReport]:
    """Return the networks of the `trained` bins for each fold of variations to leave out.

    Section 5 of the paper smears each replica's targets. Section 4 does not, so there replicas
    differ by their starting weights alone.
    """
    replicas, others = options.replicas, np.eye(len(ratios.inputs.units))
    sampling = block_diagonal([input_sampling(ratios.couplings.mu2, options.inputs), others])
    ratio = np.concatenate([bins.ratio for bins in ratios.histograms.values()])[trained]
    rng = np.random.default_rng(options.seed)
    targets = np.broadcast_to(ratio, (len(folds) * replicas, *ratio.shape))
    if smeared:
        errors = np.concatenate([ratios.errors(path) for path in ratios.histograms])[trained]
        # A single replica can't be balanced, so folds of one replica each are balanced together.
        batch, count = (len(folds), replicas) if replicas > 1 else (1, len(folds))
        draws = standard_draws(rng, (batch, *ratio.shape, 1), count)[..., 0, :]
        targets = targets + np.nan_to_num(errors) * np.moveaxis(draws, -1, 1).reshape(targets.shape)
    per_fold = replicas * len(ratio)
    seen = np.array([[name not in fold for name in ratios.sources] for fold in folds])
    perceptrons, report = train_paper(
        ratios.inputs.training @ sampling,
        targets.reshape(-1, ratio.shape[1]),
        rng,
        options.device,
        mask=seen.repeat(per_fold, axis=0),
        max_steps=options.max_steps or MAX_STEPS,
    )
    if report.above_threshold.any():
        logging.getLogger("nnrw").warning("%s", report)
    parts = (slice(first, first + per_fold) for first in range(0, len(perceptrons), per_fold))
    return [PaperNetworks(sampling, perceptrons.select(part), replicas) for part in parts], report


def input_sampling(mu2: Array, inputs: int | None) -> Array:
    """Return the matrix that interpolates a curve to `inputs` log-spaced points."""
    if inputs is None or inputs == len(mu2):
        return np.eye(len(mu2))
    if not 4 <= inputs < len(mu2):
        raise NnrwError(f"the number of inputs must be from 4 to {len(mu2)}, not {inputs}")
    position = np.log(mu2)
    wanted = np.linspace(position[0], position[-1], inputs)
    return np.array([np.interp(wanted, position, unit) for unit in np.eye(len(mu2))])
