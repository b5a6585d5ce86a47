"""The compiled Sudakov veto algorithm, its weights, and the filling of histograms.

All live partons of a batch of histories take each step together, in loops without branches that
the compiler vectorises. Scales are held as log_t = ln(t / t_IR). Everything that numba compiles is
in this one file, because its cache doesn't notice changes in others.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from nnrw_toy.alphas import Array
from nnrw_toy.paper import C_A, C_F, N_F, T_R

TABLE_START = math.log(0.5)
"""ln(mu² / t_IR) at the lowest scale that z(1 - z) t reaches."""
TABLE_STEP = 1 / 64
LOG_T_MIN = math.log(2.0)
"""Below t = 2 t_IR no z is left between epsilon and 1 - epsilon."""
BATCH = 256

# The overestimates of the summed kernels are these over (1 - z).
QUARK_POLE, GLUON_POLE = 2 * C_F, 4 * C_A

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
inlined = njit(inline="always")


@inlined
def exp(x: float) -> float:
    """exp(x) to 1e-10 for |x| < 12. The C library's can't be vectorised."""
    x /= 64
    tail = 1 / 120 + x * (1 / 720 + x * (1 / 5040 + x / 40320))
    value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * tail))))
    for _ in range(6):
        value *= value
    return value


@inlined
def log(x: float) -> float:
    """ln(x) to 1e-10, from its binary exponent and the artanh series of the rest."""
    bits: Any = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # the bits of sqrt(1/2)
    rest: Any = np.int64(bits - (exponent << 52)).view(np.float64)
    r = (rest - 1) / (rest + 1)
    r2 = r * r
    series = 1 + r2 * (1 / 3 + r2 * (1 / 5 + r2 * (1 / 7 + r2 * (1 / 9 + r2 / 11))))
    return np.int32(exponent) * math.log(2.0) + 2 * r * series


@inlined
def kernels(z: float, gluon: bool) -> tuple[float, float]:
    """Return the sum of a parton's P(z), and that of g -> q qbar, over their overestimate.

    A gluon's kernels and daughters are symmetric under z <-> 1 - z, so 2z P(z) gives the same
    histories as P(z), and has a single pole.
    """
    zbar = 1 - z
    q_to_qg = C_F * (1 + z * z) / QUARK_POLE
    g_to_gg = 2 * C_A * (z**4 + 1 + zbar**4) / GLUON_POLE
    g_to_qq = 2 * z * zbar * T_R * N_F * (z * z + zbar * zbar) / GLUON_POLE
    return (g_to_gg + g_to_qq if gluon else q_to_qg), g_to_qq * gluon


@compiled
def _descend(rng: np.random.Generator, partons: Any, live: int, alphas_hat: float) -> int:
    """Move each parton to its next trial scale, and drop those that pass the cutoff."""
    log_t, gluon, history = partons
    # The overestimate integrates to pole * alphas_hat / (4 pi) * log_t².
    steps = 4 * math.pi / (QUARK_POLE * alphas_hat), 4 * math.pi / (GLUON_POLE * alphas_hat)
    kept = 0
    for i in range(live):
        square = max(log_t[i], 0.0) ** 2 - steps[int(gluon[i])] * rng.standard_exponential()
        log_t[kept], gluon[kept], history[kept] = math.sqrt(abs(square)), gluon[i], history[i]
        kept += square > LOG_T_MIN**2
    return kept


@compiled
def _propose(rng: np.random.Generator, partons: Any, live: int, trials: Any) -> None:
    """Draw each trial's z from the overestimate, and the number that will decide its fate."""
    log_t, gluon, _ = partons
    log_z, log_zbar, kernel, to_quarks, draw = trials
    for i in range(live):
        log_zbar[i], draw[i] = -log_t[i] * rng.random(), rng.random()
    for i in range(live):
        z = 1 - exp(log_zbar[i])
        log_z[i] = log(max(z, 1e-30))
        kernel[i], to_quarks[i] = kernels(z, gluon[i])


@compiled
def _veto(
    partons: Any, live: int, trials: Any, table: Array, alphas_hat: float, histories: Any
) -> int:
    """Accept or reject each trial, weight its history, and append the emitted partons."""
    log_t, gluon, history = partons
    log_z, log_zbar, kernel, to_quarks, draw = trials
    w, log_t_lead, n_em = histories
    total = live
    for i in range(live):
        position = max((log_t[i] + log_z[i] + log_zbar[i] - TABLE_START) * (1 / TABLE_STEP), 0.0)
        row, h = int(position), history[i]
        part = position - row
        alphas = (1 - part) * table[row, 0] + part * table[row + 1, 0]
        ratio = alphas * (1 / alphas_hat) * (log_z[i] > -log_t[i])  # K is 0 for z < epsilon
        p_acc = ratio * kernel[i]
        accepted, quark_pair = draw[i] < p_acc, draw[i] < ratio * to_quarks[i]

        # q_acc and q_rej (equations 5b and 5c) are both linear in the varied coupling.
        offset = (1 - accepted) / (1 - p_acc * (1 - accepted))
        slope = (1 - offset) / alphas
        below, above = slope * (1 - part), slope * part
        for k in range(table.shape[1]):
            w[h, k] *= offset + below * table[row, k] + above * table[row + 1, k]

        log_t_lead[h] = max(log_t_lead[h], accepted * log_t[i])
        n_em[h] += accepted
        # The daughters start at (1 - z)² t and z² t.
        log_t[total], gluon[total], history[total] = log_t[i] + 2 * log_zbar[i], not quark_pair, h
        total += accepted
        log_t[i] += 2 * accepted * log_z[i]
        gluon[i] &= not quark_pair
    return total


@compiled
def _fill(x: float, w: Array, edges: Array, sums: Array, entries: Any) -> None:
    b = 0
    for edge in edges:
        b += x >= edge
    entries[b] += 1
    for k in range(len(w)):
        sums[b, 0, k] += w[k]
        sums[b, 1, k] += w[k] * w[k]
    for k in range(len(w)):
        sums[b, 2, k] += w[k] * x
        sums[b, 3, k] += w[k] * x * x


@compiled
def shower(
    rng: np.random.Generator,
    log_t0: Array,
    t_ir: float,
    event_weights: Array,
    table: Array,
    alphas_hat: float,
    edges: Array,
    sums: Array,
    entries: Any,
) -> None:
    """Shower one quark from each starting scale, and add the histories to the histograms.

    `table` is (scales, streams): the couplings, nominal first, TABLE_STEP apart in ln mu².
    `edges` is (2, bins + 1), `sums` (2, bins + 2, 4, streams) and `entries` (2, bins + 2), for
    t_lead and N_em.
    """
    # Daughters share their mother's sqrt(t), which bounds the live partons; each may emit one more.
    room = 2 * BATCH * (int(math.exp((log_t0.max() - LOG_T_MIN) / 2)) + 2)
    partons = log_t, gluon, history = (
        np.empty(room),
        np.empty(room, np.bool_),
        np.empty(room, np.intp),
    )
    trials = np.empty(room), np.empty(room), np.empty(room), np.empty(room), np.empty(room)
    w = np.empty((BATCH, table.shape[1]))
    for first in range(0, len(log_t0), BATCH):
        size = live = min(BATCH, len(log_t0) - first)
        histories = _, log_t_lead, n_em = w, np.zeros(size), np.zeros(size, np.intp)
        for h in range(size):
            log_t[h], gluon[h], history[h] = log_t0[first + h], False, h
            w[h] = event_weights[first + h]
        while live:
            live = _descend(rng, partons, live, alphas_hat)
            _propose(rng, partons, live, trials)
            live = _veto(partons, live, trials, table, alphas_hat, histories)
        for h in range(size):
            w[h, 0] = event_weights[first + h]  # without the rounding of its factors of 1
            t_lead = t_ir * math.exp(log_t_lead[h]) * (n_em[h] > 0)
            _fill(t_lead, w[h], edges[0], sums[0], entries[0])
            _fill(float(n_em[h]), w[h], edges[1], sums[1], entries[1])
