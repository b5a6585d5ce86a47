"""The compiled Sudakov veto algorithm, its weights, and the filling of histograms.

Scales are held as log_t = ln(t / t_IR). Everything that numba compiles is in this one file,
because its cache doesn't notice changes in others.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nnrw_toy.alphas import Array
from nnrw_toy.paper import C_A, C_F, N_F, T_IR, T_R

TABLE_START = math.log(0.5)
"""ln(mu² / t_IR) at the lowest scale that z(1 - z) t reaches."""
TABLE_STEP = 1 / 64
LOG_T_MIN = math.log(2.0)
"""Below t = 2 t_IR no z is left between epsilon and 1 - epsilon."""

# The overestimates of the summed kernels are these over (1 - z).
QUARK_POLE, GLUON_POLE = 2 * C_F, 4 * C_A

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
inlined = njit(inline="always")


@inlined
def p_q_to_qg(z: float) -> float:
    """(1 - z) P(z) for q -> qg."""
    return C_F * (1 + z * z)


@inlined
def p_g_to_gg(z: float) -> float:
    """(1 - z) 2z P(z) for g -> gg.

    A gluon's kernels and daughters are symmetric under z <-> 1 - z, so 2z P(z) gives the same
    histories as P(z), and has a single pole.
    """
    return 2 * C_A * (z**4 + 1 + (1 - z) ** 4)


@inlined
def p_g_to_qq(z: float) -> float:
    """(1 - z) 2z P(z) for g -> q qbar."""
    return 2 * z * (1 - z) * T_R * N_F * (z * z + (1 - z) ** 2)


@compiled
def shower(
    rng: np.random.Generator,
    log_t0: Array,
    event_weights: Array,
    table: Array,
    alphas_hat: float,
    edges: Array,
    sums: Array,
    entries: NDArray[np.int64],
) -> None:
    """Shower one quark from each starting scale, and add the histories to the histograms.

    `table` is (scales, streams): the couplings, nominal first, TABLE_STEP apart in ln mu².
    `edges` is (2, bins + 1), `sums` (2, bins + 2, 4, streams) and `entries` (2, bins + 2), for
    t_lead and N_em.
    """
    streams = table.shape[1]
    w = np.empty(streams)
    # Daughters share their mother's sqrt(t), which bounds how many partons can be waiting.
    waiting = int(math.exp((log_t0.max() - LOG_T_MIN) / 2)) + 1
    waiting_log_t = np.empty(waiting)
    waiting_gluon = np.empty(waiting, np.bool_)
    # The overestimate integrates to pole * alphas_hat / (4 pi) * log_t².
    quark_step = 4 * math.pi / (QUARK_POLE * alphas_hat)
    gluon_step = 4 * math.pi / (GLUON_POLE * alphas_hat)

    for event in range(len(log_t0)):
        for k in range(streams):
            w[k] = event_weights[event]
        t_lead, n_em = 0.0, 0
        log_t, gluon, n_waiting = log_t0[event], False, 0
        while True:
            square = log_t**2 - (gluon_step if gluon else quark_step) * rng.standard_exponential()
            if square < LOG_T_MIN**2 or log_t < LOG_T_MIN:
                if n_waiting == 0:
                    break
                n_waiting -= 1
                log_t, gluon = waiting_log_t[n_waiting], waiting_gluon[n_waiting]
                continue
            log_t = math.sqrt(square)
            log_zbar = -log_t * rng.random()
            z = 1 - math.exp(log_zbar)
            log_z = math.log(max(z, 1e-300))
            if log_z < -log_t:  # z < epsilon, where K = 0 and so q_rej = 1
                continue

            position = (log_t + log_z + log_zbar - TABLE_START) * (1 / TABLE_STEP)
            row = int(position)
            part = position - row
            alphas = (1 - part) * table[row, 0] + part * table[row + 1, 0]
            to_quarks = p_g_to_qq(z)
            kernel = p_g_to_gg(z) + to_quarks if gluon else p_q_to_qg(z)
            p_acc = alphas * kernel / (alphas_hat * (GLUON_POLE if gluon else QUARK_POLE))
            draw = rng.random()
            accepted = draw < p_acc

            # q_acc and q_rej (equations 5b and 5c) are both linear in the varied coupling.
            offset = 0.0 if accepted else 1 / (1 - p_acc)
            slope = (1 - offset) / alphas
            below, above = slope * (1 - part), slope * part
            for k in range(streams):
                w[k] *= offset + below * table[row, k] + above * table[row + 1, k]
            if not accepted:
                continue

            if n_em == 0:
                t_lead = T_IR * math.exp(log_t)
            n_em += 1
            quark_pair = gluon and draw * kernel < p_acc * to_quarks
            # The daughters start at z² t and (1 - z)² t.
            if log_t + 2 * log_zbar > LOG_T_MIN:
                waiting_log_t[n_waiting] = log_t + 2 * log_zbar
                waiting_gluon[n_waiting] = not quark_pair
                n_waiting += 1
            log_t += 2 * log_z
            gluon = gluon and not quark_pair

        w[0] = event_weights[event]  # without the rounding of its factors of 1
        for observable in range(2):
            x = float(n_em) if observable else t_lead
            b = 0
            for edge in range(edges.shape[1]):
                b += x >= edges[observable, edge]
            entries[observable, b] += 1
            for k in range(streams):
                sums[observable, b, 0, k] += w[k]
                sums[observable, b, 1, k] += w[k] * w[k]
            for k in range(streams):
                sums[observable, b, 2, k] += w[k] * x
                sums[observable, b, 3, k] += w[k] * x * x
