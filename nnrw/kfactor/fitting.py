"""What both recipes share: replicas of the table, the chi2 veto, and the finished model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.base.errors import NnrwError
from nnrw.base.strings import Strings
from nnrw.kfactor.blocks import outputs_of
from nnrw.kfactor.model import KFactorModel, Recipe
from nnrw.kfactor.scaling import InputScaling, OutputScaling, scale_like_inputs
from nnrw.kfactor.table import KFactorTable
from nnrw.networks.perceptrons import layer_slices
from nnrw.networks.replicas import standard_draws

# The paper's choices.
REPLICAS = 500
HIDDEN = (5, 3)
VETO_SIGMA = 4

MIN_BAND_FACTOR = 0.85  # a larger excess in the replicas' spread is not put down to local minima

# With these, training stays within 4 GB of memory.
MAX_REPLICAS = 2000
MAX_PARAMETERS = 300


def train(
    table: KFactorTable,
    *,
    recipe: Recipe = "default",
    replicas: int = REPLICAS,
    architecture: Sequence[int] | None = None,
    log: Strings | None = None,
    epochs: int | None = None,
    seed: int = 1,
    source: str = "a table",
    device: str = "cpu",
) -> KFactorModel:
    """Fit network replicas to a table.

    `architecture` is written as the paper does, (2, 5, 3, 1). `log` names the inputs to take the
    logarithm of; unless told, the default recipe picks them and the paper's takes none.
    """
    table.check_trainable()
    sizes = checked_architecture(architecture, len(table.inputs))
    if recipe not in ("default", "paper"):
        raise NnrwError(f"the recipe must be default or paper, not {recipe!r}")
    if not 2 <= replicas <= MAX_REPLICAS:
        raise NnrwError(f"the number of replicas must be 2 to {MAX_REPLICAS}, not {replicas}")
    is_paper = recipe == "paper"
    if log is None:
        log = [] if is_paper else scale_like_inputs(table)
    input_scaling = InputScaling.of(table, log)
    output_scaling = OutputScaling.of(table, keep_positive=not is_paper)

    from nnrw.kfactor import default_recipe, paper_recipe  # these load torch
    from nnrw.training.device import check_device

    check_device(device)
    rng = np.random.default_rng(seed)
    # By Chebyshev's inequality the veto takes at most 1 in 16, so this many always leave enough.
    trained = -(-replicas * VETO_SIGMA**2 // (VETO_SIGMA**2 - 1))
    noise = table.cholesky(standard_draws(rng, (len(table),), trained).T)
    task = table, input_scaling(table.points), output_scaling, noise, sizes
    effective, error_factor = 0.0, 1.0
    if is_paper:
        networks, history = paper_recipe.fit_paper(
            *task, epochs or paper_recipe.EPOCHS, rng, device
        )
    else:
        networks, history, effective, error_factor = default_recipe.fit_default(
            *task, epochs or default_recipe.MAX_STEPS, rng, device
        )

    fitted = output_scaling(outputs_of(networks, input_scaling(table.points)))
    passed = passes_veto(table.chi2(fitted))
    kept = np.flatnonzero(passed)[:replicas]
    model = KFactorModel(
        table,
        networks.select(kept),
        input_scaling,
        output_scaling,
        history.select(kept),
        recipe,
        seed,
        source,
        vetoed=int(np.sum(~passed)),
        effective_parameters=effective,
        error_factor=error_factor,
    )
    if is_paper or error_factor > 1:
        return model
    # A posterior's variance in units of the errors, summed over the data, is the number of
    # effective parameters. Replicas in different local minima overshoot that a little, which
    # is corrected. A large excess means that the networks struggle, and stays in the band.
    variance = table.whitening(fitted[kept]).var(axis=0, ddof=1).sum()
    band_factor = np.clip(np.sqrt(effective / variance), MIN_BAND_FACTOR, 1)
    return replace(model, band_factor=float(band_factor))


def passes_veto(chi2: Array) -> Mask:
    """Mark the replicas whose chi2 is within 4 sigma of the mean."""
    return np.abs(chi2 - chi2.mean()) <= VETO_SIGMA * chi2.std()


def checked_architecture(architecture: Sequence[int] | None, inputs: int) -> tuple[int, ...]:
    """Return the layer sizes, if they suit a table with this many inputs."""
    sizes = tuple(architecture or (inputs, *HIDDEN, 1))
    name = "-".join(map(str, sizes))
    if len(sizes) < 3 or min(sizes) < 1 or (sizes[0], sizes[-1]) != (inputs, 1):
        raise NnrwError(
            f"the architecture {name} must list the inputs, the hidden layers and one output, "
            f"such as {inputs}-5-3-1"
        )
    if (count := layer_slices(sizes)[-1][0].stop) > MAX_PARAMETERS:
        raise NnrwError(f"a {name} network has {count} parameters; the limit is {MAX_PARAMETERS}")
    return sizes
