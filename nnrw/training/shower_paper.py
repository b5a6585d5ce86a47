"""The shower paper's training (its section 3.3), for many independent networks at once."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.base.errors import NnrwError
from nnrw.base.progress import progress_bar
from nnrw.networks.perceptrons import Perceptrons
from nnrw.training.adam import adam_steps

# The paper's stopping rules.
LOSS_TARGET = 1e-5
MAX_STEPS = 10**6
CHECK_EVERY = 5000  # steps
LEAST_GAIN = 1e-3  # the relative fall of the loss that passes a check
STALLED_CHECKS = 5  # failed in a row
RESTART_THRESHOLD = 1e-2  # a network that stalls at a higher loss starts again

MAX_TRIES = 3  # the paper sets no limit
ROUND = 1000  # steps between dropping finished networks; divides CHECK_EVERY
CPU_BLOCK = 256  # networks that stay in the cache through a round


@dataclass(frozen=True, eq=False)
class PaperReport:
    """How each network's training went."""

    loss: Array
    """Of the try that was kept, which is the lowest."""
    stalled: Mask
    """Whether the stall checks ended that try."""
    steps: Indices
    """Over all tries, each rounded up to a whole round of steps."""
    tries: Indices

    @property
    def reached_target(self) -> Mask:
        return self.loss <= LOSS_TARGET

    @property
    def above_threshold(self) -> Mask:
        """Networks whose loss the paper would not accept as a minimum."""
        return self.loss > RESTART_THRESHOLD

    def __str__(self) -> str:
        capped = ~self.reached_target & ~self.stalled
        return (
            f"{len(self.loss)} networks: {self.reached_target.sum()} reached the loss target, "
            f"{self.stalled.sum()} stalled, {capped.sum()} met the step cap; "
            f"{np.sum(self.tries > 1)} were restarted, and {self.above_threshold.sum()} "
            f"ended above the loss threshold of {RESTART_THRESHOLD}"
        )


def train_paper(
    q_acc: Array,
    targets: Array,
    seed: int | np.random.Generator,
    device: str = "cpu",
    *,
    mask: Mask | None = None,
    max_steps: int = MAX_STEPS,
) -> tuple[Perceptrons, PaperReport]:
    """Fit one network to each row of `targets` (networks, K), at the inputs `q_acc` (K, n_in).

    `mask` (networks, K) marks the points that each network is trained on. A network that stalls
    above the threshold starts again from new weights. Noise can put the threshold out of any
    network's reach, so after `MAX_TRIES` its best try is kept and the report flags it.
    """
    mask = np.ones(targets.shape, bool) if mask is None else mask
    targets = np.where(mask, targets, 0)
    if not (np.isfinite(targets).all() and np.isfinite(q_acc).all()):
        raise NnrwError("the training data hold a value that is not finite")
    rng = np.random.default_rng(seed)
    networks, n_in = len(targets), q_acc.shape[1]
    hidden = max(n_in // 4, 1)
    best = np.zeros(((n_in + 2) * hidden + 1, networks))
    report = PaperReport(
        np.full(networks, np.inf), np.zeros(networks, bool), *np.zeros((2, networks), int)
    )

    def tensor(array: Array | Mask) -> Tensor:
        return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32, device=device)

    inputs = tensor(np.column_stack([q_acc, np.ones(len(q_acc))]))
    waiting = np.arange(networks)
    for _ in range(MAX_TRIES):
        if not len(waiting):
            break
        start = _random_start(rng, n_in, hidden, len(waiting))
        parameters, loss, stalled, steps = _one_try(
            tensor(start), inputs, tensor(targets[waiting].T), tensor(mask[waiting].T), max_steps
        )
        better = loss < report.loss[waiting]
        kept = waiting[better]
        best[:, kept], report.loss[kept] = parameters[:, better], loss[better]
        report.stalled[kept] = stalled[better]
        report.steps[waiting] += steps
        report.tries[waiting] += 1
        waiting = waiting[stalled & (loss > RESTART_THRESHOLD)]

    first = best[: -hidden - 1].reshape(n_in + 1, hidden, networks).T.reshape(networks, -1)
    flat = np.hstack([first, best[-hidden - 1 :].T])
    return Perceptrons.from_parameters(flat, (n_in, hidden, 1), "relu"), report


def _random_start(rng: np.random.Generator, n_in: int, hidden: int, networks: int) -> Array:
    """Draw parameters as torch.nn.Linear does: uniform within 1 / sqrt(inputs of the layer)."""
    fan_in = np.repeat([n_in, hidden], [(n_in + 1) * hidden, hidden + 1])
    return (rng.uniform(-1, 1, (networks, len(fan_in))) / np.sqrt(fan_in)).T


@torch.inference_mode()
def _one_try(
    start: Tensor, inputs: Tensor, targets: Tensor, mask: Tensor, max_steps: int
) -> tuple[Array, Array, Mask, Indices]:
    """Train until each network stops; return its parameters, loss, stalling and steps."""
    networks = start.shape[1]
    state = torch.stack([start, torch.zeros_like(start), torch.zeros_like(start)])
    block_size = CPU_BLOCK if start.is_cpu else networks
    loss, last_checked = np.full((2, networks), np.inf)
    failed_checks, steps = np.zeros((2, networks), int)
    live = np.arange(networks)
    with progress_bar(networks * max_steps, "training", "step") as bar:
        bar.unit_scale = True
        for first in range(0, max_steps, ROUND):
            span = range(first, min(first + ROUND, max_steps))
            for block in np.array_split(live, -(-len(live) // block_size)):
                index = torch.as_tensor(block, device=start.device)
                part = state.index_select(2, index)
                data = targets.index_select(1, index), mask.index_select(1, index)
                loss[block] = adam_steps(part, inputs, *data, span, LOSS_TARGET).cpu().numpy()
                state[..., index] = part
                bar.update(len(block) * len(span))
            steps[live] = span.stop
            live = live[loss[live] > LOSS_TARGET]
            if span.stop % CHECK_EVERY == 0:
                gained = loss[live] <= (1 - LEAST_GAIN) * last_checked[live]
                failed_checks[live] = np.where(gained, 0, failed_checks[live] + 1)
                last_checked[live] = loss[live]
                live = live[failed_checks[live] < STALLED_CHECKS]
            if not len(live):
                break
            bar.total = bar.n + len(live) * (max_steps - span.stop)
    return state[0].cpu().numpy(), loss, failed_checks >= STALLED_CHECKS, steps
