"""Runs of a histogram whose dependence on five plain parameters is known in closed form."""

import dataclasses

import numpy as np

from nnrw import Toy
from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.histograms.observables import Binning, Observable
from nnrw.inputs.parameters import FINITE, POSITIVE, Parameter
from nnrw.runs.run import add_jobs

RANGES = {
    "SHOWER:PT2MIN": (0.5, 4.0),
    "tilt": (-1.0, 1.0),
    "$a <b>": (-2e-6, 2e-6),
    "extreme": (1000.0, 3000.0),
    "last": (0.0, 1.0),
}
LOGARITHMIC = {"SHOWER:PT2MIN"}
NOMINAL = dict(zip(RANGES, (1.0, 0.0, 0.0, 2000.0, 0.5), strict=True))
BINS = 30
SPECTRUM = Observable("/SCAN/spectrum", Binning("d", (tuple(map(float, range(BINS + 1))),)), {})


def truth(point):
    """Return the cross section per bin."""
    u = np.array(
        [
            np.log(point[n]) if n in LOGARITHMIC else 2 * (point[n] - NOMINAL[n]) / (high - low)
            for n, (low, high) in RANGES.items()
        ]
    )
    modes = np.cos(np.outer(1 + np.arange(5), np.pi * (np.arange(BINS) + 0.5) / BINS))
    return np.exp(0.15 * u @ modes + 0.02 * u[0] * u[1] + 0.02 * u[2] ** 2 * modes[0]) / (2 * BINS)


def random_point(rng, share=1.0):
    """Draw from the middle `share` of each range."""
    return {
        n: low + (high - low) * (0.5 + share * (rng.random() - 0.5))
        for n, (low, high) in RANGES.items()
    }


def run_at(point, events, rng):
    plain = {
        name: Parameter(name, name, value, (value, value), log, POSITIVE if log else FINITE)
        for name, value in point.items()
        for log in [name in LOGARITHMIC]
    }
    couplings = dataclasses.replace(Toy(()).couplings(), plain=plain)
    counts = np.pad(rng.poisson(events * truth(point)), 1)[None] * 1.0
    total = np.array([float(events)])
    sums = Sums.of_histogram(SPECTRUM, counts, counts, counts[0], total)
    job = Job("job", {SPECTRUM.path: sums}, Count(total, total, float(events)))
    return add_jobs("scan", couplings, [job], 1)


def scan(points, events, seed=1):
    rng = np.random.default_rng(seed)
    return [
        run_at(at, events, rng) for at in [NOMINAL, *(random_point(rng) for _ in range(points))]
    ]
