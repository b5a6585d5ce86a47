"""Run the shower on all cores and return histograms of t_lead and N_em."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import loky
import numpy as np
from numpy.typing import NDArray

from nnrw_toy import veto
from nnrw_toy.alphas import Array, Coupling, nnpdf31
from nnrw_toy.paper import N_EM_EDGES, T_IR, T_LEAD_EDGES
from nnrw_toy.start import T0_MAX, UNWEIGHTED, EventWeights, starting_scales

MAX_COUPLING = 20.0
CUTOFFS = 0.25, 100.0
"""In GeV²: from where the coupling nears its bound, to 1% of the usual starting scale."""
MAX_EVENTS = 10**10
"""Hours on many cores."""
MAX_JOB_STREAMS = 10**6
"""Each job takes 640 bytes for each weight stream."""
_BLOCK = 1 << 14
_QUEUE = 256
"""Blocks handed to the threads at a time, so that memory does not grow with the events."""
_EDGES = np.stack([T_LEAD_EDGES, N_EM_EDGES])


@dataclass(frozen=True, eq=False)
class Histogram:
    """Sums of shape (jobs, streams, bins + 2): nominal first; underflow first, overflow last."""

    edges: Array
    sum_w: Array
    sum_w2: Array
    sum_wx: Array
    sum_wx2: Array
    entries: NDArray[np.int64]
    """(jobs, bins + 2): every stream has the same."""


@dataclass(frozen=True, eq=False)
class Run:
    """Every history is in both histograms: one with no emission is in t_lead's underflow."""

    t_lead: Histogram
    n_em: Histogram

    @cached_property
    def events(self) -> NDArray[np.int64]:
        """Histories in each job."""
        return self.n_em.entries.sum(axis=-1)

    @cached_property
    def sum_w(self) -> Array:
        """(jobs, streams)."""
        return self.n_em.sum_w.sum(axis=-1)

    @cached_property
    def sum_w2(self) -> Array:
        """(jobs, streams)."""
        return self.n_em.sum_w2.sum(axis=-1)


def _tabulate(couplings: Sequence[Coupling], cutoff: float) -> Array:
    highest = np.log(T0_MAX / 4 / cutoff) + 2 * veto.TABLE_STEP
    mu2 = cutoff * np.exp(np.arange(veto.TABLE_START, highest, veto.TABLE_STEP))
    table = np.empty((len(mu2), len(couplings)))
    for stream, coupling in enumerate(couplings):
        table[:, stream] = coupling(mu2)
    for row, stream in np.argwhere(~((table > 0) & (table < MAX_COUPLING)))[:1]:
        raise ValueError(
            f"the coupling of {f'variation {stream}' if stream else 'the nominal'} is "
            f"{table[row, stream]:g} at mu² = {mu2[row]:.3g} GeV², "
            f"and must be between 0 and {MAX_COUPLING:g}"
        )
    return table


def generate(
    events: int,
    variations: Sequence[Coupling] = (),
    *,
    coupling: Coupling = nnpdf31,
    cutoff: float = T_IR,
    seed: int = 1,
    jobs: int = 1,
    threads: int | None = None,
    weights: EventWeights = UNWEIGHTED,
    progress: Callable[[int], object] | None = None,
) -> Run:
    """Shower `events` histories at `coupling`, with a weight for each of `variations`.

    `cutoff` is t_IR in GeV², which no weight follows.
    The events are shared out evenly over `jobs` independent sets of histograms. The result does
    not depend on `threads` (default: all cores). `progress` is told of each number of events done.
    """
    if events > MAX_EVENTS:
        raise ValueError(f"the events are more than the limit of {MAX_EVENTS:,}")
    if jobs * (streams := 1 + len(variations)) > MAX_JOB_STREAMS:
        raise ValueError(
            f"{jobs:,} jobs times {streams} weights are more than the limit of {MAX_JOB_STREAMS:,}"
        )
    if not 1 <= jobs <= events:
        raise ValueError(f"{events} events can't be shared out over {jobs} jobs")
    if not CUTOFFS[0] <= cutoff <= CUTOFFS[1]:
        raise ValueError(
            "the cutoff must be from {:g} to {:g} GeV², not {:g}".format(*CUTOFFS, cutoff)
        )
    table = _tabulate([coupling, *variations], cutoff)
    # With P_acc <= 1/2 and no varied kernel above the overestimate, 0 <= q_rej <= 2.
    alphas_hat = max(2 * table[:, 0].max(), table.max()) if len(variations) else table.max()
    sums = np.zeros((jobs, 2, _EDGES.shape[1] + 1, 4, table.shape[1]))
    entries = np.zeros(sums.shape[:3], np.int64)

    def run_block(job: int, block: int, size: int) -> tuple[Array, NDArray[np.int64]]:
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(job, block)))
        t0, event_weights = starting_scales(rng, size, weights)
        filled = np.zeros_like(sums[0]), np.zeros_like(entries[0])
        log_t0 = np.log(t0 / cutoff)
        veto.shower(rng, log_t0, float(cutoff), event_weights, table, alphas_hat, _EDGES, *filled)
        return filled

    blocks = (
        (job, block, min(_BLOCK, share - done))
        for job in range(jobs)
        for share in [(events + jobs - 1 - job) // jobs]
        for block, done in enumerate(range(0, share, _BLOCK))
    )
    cores = loky.cpu_count()
    pool = ThreadPoolExecutor(min(threads or cores, cores))
    try:
        while queued := list(islice(blocks, _QUEUE)):
            # Added in order, so that rounding doesn't depend on which thread finishes first.
            results = pool.map(lambda block: run_block(*block), queued)
            for (job, _, size), (block_sums, block_entries) in zip(queued, results, strict=True):
                sums[job] += block_sums
                entries[job] += block_entries
                if progress:
                    progress(size)
    finally:
        pool.shutdown(cancel_futures=True)

    def histogram(index: int) -> Histogram:
        sum_w, sum_w2, sum_wx, sum_wx2 = sums[:, index].transpose(2, 0, 3, 1)
        return Histogram(_EDGES[index], sum_w, sum_w2, sum_wx, sum_wx2, entries[:, index])

    return Run(t_lead=histogram(0), n_em=histogram(1))
