"""The toy shower's speed, beside the same shower as a plain Python loop.

python -m benchmarks.toy_speed [-n EVENTS]
"""

import argparse
import math
import random
import time

import numpy as np
from nnrw_toy import paper
from nnrw_toy.generate import generate
from nnrw_toy.paper import C_A, C_F, N_F, T_IR, T_R


def plain_histories(events, couplings, seed=1):
    """Yield (t_lead, N_em, weights), from the paper's kernels as it prints them.

    It shares no code with the compiled shower, but has the same overestimate, and also reads its
    couplings from a table, which is much faster than calling LHAPDF.
    """
    step, lowest = 0.002, math.log(0.5)
    mu2 = np.exp(lowest + step * (np.arange(6000) + 0.5))
    table = np.array([coupling(mu2) for coupling in couplings]).T.tolist()
    alphas_hat = 2 * table[0][0]
    rng = random.Random(seed)
    for _ in range(events):
        t0 = 0.0
        while t0 <= T_IR:
            t0 = rng.gauss(paper.T0_MEAN, paper.T0_WIDTH)
        partons, t_lead, n_em, weights = [(t0, False)], 0.0, 0, [1.0] * len(couplings)
        while partons:
            t, gluon = partons.pop()
            rate = alphas_hat / (2 * math.pi) * (4 * C_A if gluon else 2 * C_F)
            while t > 2 * T_IR:
                square = math.log(t / T_IR) ** 2 + 2 * math.log(1 - rng.random()) / rate
                t = T_IR * math.exp(math.sqrt(max(square, 0)))
                z = 1 - (T_IR / t) ** rng.random()
                if gluon and rng.random() < 0.5:
                    z = 1 - z
                if not T_IR / t < z < 1 - T_IR / t:
                    continue
                if gluon:
                    to_quarks = T_R * N_F * (z**2 + (1 - z) ** 2)
                    kernel = C_A * (z**4 + 1 + (1 - z) ** 4) / (z * (1 - z)) + to_quarks
                    overestimate = 2 * C_A * (1 / z + 1 / (1 - z))
                else:
                    to_quarks, kernel, overestimate = (
                        0,
                        C_F * (1 + z**2) / (1 - z),
                        2 * C_F / (1 - z),
                    )
                row = table[int((math.log(z * (1 - z) * t) - lowest) / step)]
                p_acc = row[0] * kernel / (alphas_hat * overestimate)
                accepted = rng.random() < p_acc
                for k, alphas in enumerate(row):
                    q_acc = alphas / row[0]
                    weights[k] *= q_acc if accepted else 1 + (1 - q_acc) * p_acc / (1 - p_acc)
                if accepted:
                    t_lead, n_em = t_lead or t, n_em + 1
                    pair = rng.random() < to_quarks / kernel
                    partons += [(z**2 * t, gluon and not pair), ((1 - z) ** 2 * t, not pair)]
                    break
        yield t_lead, n_em, weights


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-n", "--events", type=int, default=10**6)
    events = parser.parse_args().events
    print(f"first call, which compiles or loads: {timed(lambda: generate(1))[0]:.2f} s")
    times = {}
    for points in ((), paper.VARIATIONS, paper.GRID):
        variations = [paper.varied(*point) for point in points]
        times[len(points)] = wall, cpu = timed(lambda v=variations: generate(events, v))
        print(f"{events} histories, {len(points):2} variations: {wall:.2f} s, {cpu:.2f} CPU s")

    couplings = [paper.varied(), *(paper.varied(*point) for point in paper.VARIATIONS)]
    few = 20_000
    plain = timed(lambda: sum(1 for _ in plain_histories(few, couplings)))[1] * events / few
    wall, cpu = times[20]
    print(f"plain Python, 20 variations: {plain:.0f} CPU s (from {few} histories)")
    print(f"speed-up: {plain / wall:.0f} on all cores, {plain / cpu:.0f} per core")


if __name__ == "__main__":
    main()
