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
    ratios: Ratios, folds: Sequence[Collection[str]], trained: Mask, options: TrainingOptions
) -> list[PaperNetworks]:
    """Return the networks of the `trained` bins for each fold of variations to leave out.

    Each replica's targets are smeared by their errors, as in section 5 of the paper.
    """
    ratio = np.concatenate([bins.ratio for bins in ratios.histograms.values()])[trained]
    errors = np.concatenate([ratios.errors(path) for path in ratios.histograms])[trained]
    rng = np.random.default_rng(options.seed)
    draws = standard_draws(rng, (len(folds), *ratio.shape, 1), options.replicas)[..., 0, :]
    targets = ratio + np.nan_to_num(errors) * np.moveaxis(draws, -1, 1)
    networks, report = fit_targets(ratios, folds, targets, rng, options)
    if report.above_threshold.any():
        logging.getLogger("nnrw").warning("%s", report)
    return networks


def fit_targets(
    ratios: Ratios,
    folds: Sequence[Collection[str]],
    targets: Array,
    rng: np.random.Generator,
    options: TrainingOptions,
) -> tuple[list[PaperNetworks], PaperReport]:
    """Fit a network to each row of `targets`, (folds, replicas, bins, variations)."""
    others = np.eye(len(ratios.inputs.units))
    curves = [input_sampling(ratios.couplings.mu2, options.inputs)]
    sampling = block_diagonal([*curves * (1 + ratios.couplings.varies_matrix_element), others])
    _, replicas, bins, variations = targets.shape
    per_fold = replicas * bins
    seen = np.array([[name not in fold for name in ratios.sources] for fold in folds])
    perceptrons, report = train_paper(
        ratios.inputs.training @ sampling,
        targets.reshape(-1, variations),
        rng,
        options.device,
        mask=seen.repeat(per_fold, axis=0),
        max_steps=options.max_steps or MAX_STEPS,
    )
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
