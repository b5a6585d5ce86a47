"""Apprentice, the baseline: a polynomial per bin in (alphaS, s). `make bench` installs it."""

import contextlib
import io

import numpy as np

with contextlib.redirect_stdout(io.StringIO()):  # it announces the optional parts that it lacks
    import apprentice
    from apprentice.appset import AppSet


def parameters(couplings):
    return np.array([(v.alphas_mz, v.scale) for v in couplings.variations.values()])


def apprentice_fits(ratios, order):
    """Fit each bin's ratios, and the nominal's ratio of 1, which nnrw knows too."""
    couplings = ratios.couplings
    points = np.vstack([parameters(couplings), (couplings.alphas_mz, couplings.scale)])
    table = np.concatenate([bins.ratio for bins in ratios.histograms.values()])
    return [
        apprentice.PolynomialApproximation(points, np.append(values, 1), order=order)
        for values in np.nan_to_num(table, nan=1)
    ]


def apprentice_set(fits):
    return AppSet(fits, [f"histogram#{number}" for number in range(len(fits))])
