"""How often the checks on a run's jobs refuse a sound run, and how often they catch a faulty one.

    python -m benchmarks.job_checks [--runs N] [--real RUN OTHER_RUN]

Each simulated job is a sum of random blocks of events from a large pool. `--real` takes two run
folders at different couplings, and draws from their jobs instead.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
from nnrw_toy import paper
from nnrw_toy.generate import generate
from nnrw_toy.start import UNWEIGHTED, EventWeights

from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.histograms.observables import Binning, Observable
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.job import read_job
from nnrw.runs.job_checks import JobLedger
from nnrw.runs.mean_weights import TOLERANCE, check_mean_weights
from nnrw.runs.run_folder import job_files
from nnrw.toy.toy import Toy

PLAIN = Toy(()).couplings()
BLOCK, BLOCKS = 10, 50_000
rng = np.random.default_rng(1)


@dataclass
class Pool:
    """Blocks of events. Each histogram is (blocks, sumw|sumw2|entries, bins and flow bins)."""

    events: np.ndarray
    histograms: list[np.ndarray]

    def __post_init__(self):
        edges = (tuple(range(h.shape[2] - 1)) for h in self.histograms)
        self.observables = [Observable(f"/A/{i}", Binning("d", (e,))) for i, e in enumerate(edges)]

    def draw(self, events):
        """Return the blocks of a new job."""
        return rng.integers(len(self.events), size=events // BLOCK)

    def job(self, blocks):
        sumw, sumw2 = self.events[blocks].sum(axis=0)[:, None]
        sums = {}
        for observable, histogram in zip(self.observables, self.histograms, strict=True):
            w, w2, entries = histogram[blocks].sum(axis=0)
            sums[observable.path] = Sums.of_histogram(observable, w[None], w2[None], entries, sumw)
        return Job("job", sums, Count(sumw, sumw2, float(BLOCK * len(blocks))))

    def jobs(self, sizes):
        return [self.job(self.draw(size)) for size in sizes]


def toy_pool(alphas=0.118, weights=UNWEIGHTED):
    run = generate(
        BLOCK * BLOCKS, coupling=paper.varied(alphas, 1), jobs=BLOCKS, weights=weights, threads=1
    )
    histograms = [
        np.stack([h.sum_w[:, 0], h.sum_w2[:, 0], h.entries], 1) for h in (run.t_lead, run.n_em)
    ]
    return Pool(np.hstack([run.sum_w, run.sum_w2]), histograms)


def made_pool(bins=42, shift=0.0, tail=0.0, fills=None, signed=False):
    """A falling spectrum, with log-normal weights of width `tail`, and `fills` for each event."""
    events = BLOCK * BLOCKS
    weight = np.exp(tail * rng.standard_normal(events))
    event = np.repeat(np.arange(events), 1 if fills is None else fills)
    x = rng.exponential(0.12 * (1 + shift), events)[event]
    if fills is not None:  # an event's fills lie close together
        x *= np.exp(0.3 * rng.standard_normal(len(x)))
    w = weight[event] * (rng.choice([-1, 1], len(x)) if signed else 1)
    slot = event // BLOCK * (bins + 2) + 1 + np.minimum(x * bins, bins).astype(int)
    sums = [np.bincount(slot, c, BLOCKS * (bins + 2)).reshape(BLOCKS, -1) for c in (w, w**2, w**0)]
    blocks = weight.reshape(-1, BLOCK)
    return Pool(np.stack([blocks.sum(1), (blocks**2).sum(1)], 1), [np.stack(sums, 1)])


def is_refused(jobs):
    ledger = JobLedger(PLAIN)
    try:
        for job in jobs:
            ledger.admit(job)
        ledger.close()
    except NnrwError as error:
        return "huge weight" not in str(error)  # that is no false alarm
    return False


def random_sizes():
    """From 2 to 32 jobs of 20 to 5,000 events: equal, nearly equal, or of any size."""
    jobs, size = int(2 ** rng.uniform(1, 5.04)), 10 ** rng.uniform(1, 3.7)
    spreads = np.ones(jobs), rng.uniform(0.85, 1, jobs), 10 ** rng.uniform(-2, 0, jobs)
    # Two jobs of a single block would now and then be true copies.
    return np.maximum(size * spreads[rng.integers(3)], 2 * BLOCK).astype(int)


def row(label, runs, make_jobs):
    print(
        f"| {label} | {sum(is_refused(make_jobs()) for _ in range(runs))} of {runs:,} |", flush=True
    )


def false_alarms(runs, toy):
    events = BLOCK * BLOCKS
    rare = rng.poisson(0.3, events) + (rng.random(events) < 1e-3) * rng.geometric(0.02, events)
    pools = {
        "Toy": lambda: toy,
        "Toy, weighted, 30% negative": lambda: toy_pool(weights=EventWeights(3, 0.3)),
        "200 sparse bins": lambda: made_pool(200),
        "Log-normal weights of width 2.5": lambda: made_pool(tail=2.5),
        "An asymmetry, with a total of 0": lambda: made_pool(signed=True),
        "20 fills per event": lambda: made_pool(fills=rng.geometric(0.05, events)),
        "The same, log-normal weights": lambda: made_pool(
            tail=2, fills=rng.geometric(0.05, events)
        ),
        "One event in 1,000 has 50 fills, the others 0.3": lambda: made_pool(fills=rare),
    }
    print("| Sound runs | Refused |\n|---|---|")
    for label, make in pools.items():
        pool = make()
        row(label, runs, lambda pool=pool: pool.jobs(random_sizes()))
    row(
        "Toy, 300 jobs of 800 to 1,000 events",
        runs // 50,
        lambda: toy.jobs(rng.integers(800, 1000, 300)),
    )


def mixed(own, other):
    return [(own + other)[job] for job in rng.permutation(len(own) + len(other))]


def power(runs, toy):
    other = toy_pool(0.112)
    fills = rng.geometric(0.05, BLOCK * BLOCKS)
    many, many_other, spectrum = (
        made_pool(fills=fills),
        made_pool(fills=fills, shift=0.2),
        made_pool(),
    )
    print("\n| Faulty runs | Refused |\n|---|---|")
    for own, strangers, size in (
        (1, 1, 3000),
        (1, 1, 10_000),
        (19, 1, 3000),
        (19, 1, 10_000),
        (17, 3, 10_000),
        (10, 10, 3000),
    ):
        row(
            f"Toy: {own} at 0.118 and {strangers} at 0.112, of {size:,} events each",
            runs,
            lambda o=own, s=strangers, n=size: mixed(toy.jobs([n] * o), other.jobs([n] * s)),
        )
    for own, strangers in (1, 1), (19, 1), (10, 10):
        row(
            f"20 fills per event: {own}, and {strangers} with a 20% higher mean, of 30,000 each",
            runs,
            lambda o=own, s=strangers: mixed(
                many.jobs([30_000] * o), many_other.jobs([30_000] * s)
            ),
        )
    for label, pool in ("42 bins", spectrum), ("toy's 8 bins", toy):
        for size in 28_000, 20_000:

            def nested(pool=pool, size=size):
                blocks = pool.draw(30_000)
                return [pool.job(blocks), pool.job(blocks[: size // BLOCK])]

            row(f"One seed for {size:,} and 30,000 events, {label}", runs, nested)


def mean_weights(runs):
    """The whole run's test, on log-normal weights whose variance is up to 8,000."""
    couplings = Toy([(0.108, 1.0)]).couplings()
    refused = 0
    for _ in range(runs):
        width, events = rng.uniform(1, 3), int(10 ** rng.uniform(2.5, 4.5))
        w = np.exp(width * rng.standard_normal(events) - width**2 / 2)
        count = Count(np.array([events, w.sum()]), np.array([events, w @ w]), events)
        # With the nominal's parameters, no dependence of the hard process can excuse it.
        plain = {"w": replace(*couplings.variations.values(), alphas_mz=couplings.alphas_mz)}
        try:
            check_mean_weights("run", count, replace(couplings, variations=plain), TOLERANCE)
        except NnrwError:
            refused += 1
    print(f"\nMean weight, log-normal of width 1 to 3: {refused} of {runs:,} refused")


def real(runs, *folders):
    own, other = (
        [read_job(YodaFile(f), [""], bool) for f in job_files(folder)] for folder in folders
    )

    def some(jobs, count):
        return [jobs[job] for job in rng.permutation(len(jobs))[:count]]

    print("| Real jobs | Refused |\n|---|---|")
    row(
        f"From 2 to {len(own)} of {folders[0]}",
        runs,
        lambda: some(own, rng.integers(2, len(own) + 1)),
    )
    for counts in (1, 1), (11, 1), (9, 3), (6, 6), (16, 16), (48, 16):
        if counts[0] <= len(own) and counts[1] <= len(other):
            label = "{} of them and {} of {}".format(*counts, folders[1])
            row(label, runs, lambda n=counts: mixed(some(own, n[0]), some(other, n[1])))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000, help="for each kind of sound run")
    parser.add_argument("--real", nargs=2, metavar="RUN")
    args = parser.parse_args()
    if args.real:
        real(args.runs, *args.real)
        return
    toy = toy_pool()
    false_alarms(args.runs, toy)
    power(args.runs // 10, toy)
    mean_weights(10 * args.runs)


if __name__ == "__main__":
    main()
