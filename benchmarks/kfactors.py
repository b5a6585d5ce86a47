"""Measure the k-factor model against its paper and its baselines.

python -m benchmarks.kfactors [FOLDER] [--paper] [--plots DIR]

FOLDER holds the three real tables and the ATLAS 2010 bins (see docs/kfactors.md). Without it, only
the synthetic tables are measured.
"""

import argparse
import itertools
import time
from functools import partial
from pathlib import Path

import numpy as np

from nnrw import kfactor
from nnrw.kfactor.baselines import least_squares, polynomial_basis, spline_basis
from nnrw.kfactor.cross_validation import held_out_chi2

TABLES = {
    "ATLAS 7 TeV": ("atlas7_2011_r04_ptlead.csv", ("pt", "y")),
    "CMS 7 TeV": ("cms7_2011_jets.csv", ("pt", "y")),
    "CMS 8 TeV dijets": ("cms8_dijet_3d.csv", ("ptavg", "ystar", "yboost")),
}
SHAPES = ("polynomial", "threshold logarithms", "step", "random waves")
FOLD_SEEDS = (1, 2, 3)


def synthetic_table(seed):
    """Return a table with one to three inputs and errors of 0.2% and up, and its true values."""
    rng = np.random.default_rng(seed)
    inputs = (2, 2, 3, 1, 2)[seed % 5]
    rapidities = np.arange(0.25, 3, 0.5) if inputs == 2 else (0.5, 1.5, 2.5)
    pts = np.geomspace(60, 1800, (40, 24, 16)[inputs - 1])
    points = np.array(
        [(pt, *ys) for ys in itertools.product(rapidities, repeat=inputs - 1) for pt in pts]
    )
    y = points[:, 1:].sum(axis=1)
    x = points[:, 0] * np.cosh(y * (0.7 if inputs == 3 else 1)) / 3500
    points, y, x = points[x < 0.8], y[x < 0.8], x[x < 0.8]
    log = np.log(points[:, 0] / 300)
    c = rng.normal(size=6)
    shape = SHAPES[seed % 4]
    if shape == "polynomial":
        truth = 1.05 + c[:5] @ [0.04 * log, 0.015 * log**2, 0.02 * y, 0.012 * log * y, 0.006 * y**2]
    elif shape == "threshold logarithms":
        truth = 1 + c[:3] @ [0.03 * np.log1p(-x) ** 2, 0.24 / (log + np.log(30)), 0.01 * y**2]
    elif shape == "step":
        step = np.tanh((log - 0.5 * c[1]) / 0.7)
        truth = 1.05 + 0.04 * c[0] * step * (1 + 0.3 * c[2] * y) + 0.01 * c[3] * y
    else:
        unit = np.column_stack([log / 1.7, (points[:, 1:] - 1.5) / 1.3])
        phases = unit @ rng.normal(0, 1.2, (inputs, 30)) + rng.uniform(0, 2 * np.pi, 30)
        truth = 1.05 + 0.013 * np.cos(phases).sum(axis=1)
    dk = rng.choice([0.002, 0.005, 0.012]) * (1 + 3 * x**2 + 0.1 * y**2)
    dk *= rng.lognormal(0, 0.15, len(x))
    names = ("pt", "y1", "y2")[:inputs]
    return kfactor.KFactorTable(names, points, rng.normal(truth, dk), dk), truth


def edge_rows(table):
    """Mark the lowest three pT bins and the last rapidity slice."""
    pt, last = table.points[:, 0], table.points[:, -1]
    return (pt < np.unique(pt)[3]) | (last == last.max())


def chi2_per_point(table, fit):
    return table.chi2(fit.predict(table.points)[0]) / len(table)


def timed(function, *arguments, **options):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments, **options)
    return result, f"{time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} CPU s)"


def table_1(atlas, bins_2010, with_paper, plots):
    print("ATLAS: chi2/N (paper: network 0.93, spline 0.66, polynomial 5.92); k on the 2010 bins")
    _, loading = timed(kfactor.train, atlas, replicas=2, epochs=1)
    print(f"  loading torch: {loading}")
    fits = {}
    for recipe in ("default", "paper")[: 1 + with_paper]:
        fits[f"network, {recipe}"], took = timed(kfactor.train, atlas, recipe=recipe)
        model = fits[f"network, {recipe}"]
        print(f"  training {len(model.networks)} replicas, {recipe} recipe: {took}")
        if plots:
            from nnrw.plots.kfactor import save_prediction_figure, save_training_figures

            plots.mkdir(exist_ok=True)
            save_training_figures(model, plots / recipe)
            save_prediction_figure(model, bins_2010, plots / recipe)
    for name, fit in (fits | kfactor.fit_baselines(atlas)).items():
        k, dk = fit.predict(bins_2010)
        good = np.sum((k > 0) & np.isfinite(k + dk))
        print(
            f"  {name:<22}{chi2_per_point(atlas, fit):6.2f}   {good} of {len(k)} positive and "
            f"finite, k {k.min():.2f} to {k.max():.2f}, dk up to {dk.max():.2f}"
        )


def fit_basis(basis, size, log, table):
    return least_squares(table, basis(table, size, log))


def baseline_grid(table):
    """Polynomials and splines of each sensible size, in pT and in log pT."""
    for log, variable in (((), "pT"), (table.inputs[:1], "log pT")):
        for degree in range(1, 6):
            fit = partial(fit_basis, polynomial_basis, degree, log)
            yield f"degree {degree} in {variable}", fit
        for knots in range(5):
            fit = partial(fit_basis, spline_basis, knots, log)
            yield f"spline, {knots} knots in {variable}", fit


def held_out(tables):
    print(f"Ten-fold held-out chi2/N, mean of {len(FOLD_SEEDS)} splits")
    for name, table in tables.items():

        def score(fit, table=table):
            return np.mean([held_out_chi2(table, fit, seed=seed) for seed in FOLD_SEEDS])

        ours = score(partial(kfactor.train, replicas=100))
        scores = {label: score(fit) for label, fit in baseline_grid(table)}
        best = min(scores, key=scores.get)
        print(
            f"  {name:<17} network {ours:.3f}, best of {len(scores)} baselines {scores[best]:.3f} "
            f"({best}), ratio {ours / scores[best]:.3f}; quadratic in log pT "
            f"{scores['degree 2 in log pT']:.3f}, spline {scores['spline, 3 knots in pT']:.3f}"
        )


def extrapolation(atlas):
    edge = edge_rows(atlas)
    rest, held = atlas.select(~edge), atlas.select(edge)
    print(f"ATLAS without its lowest three pT bins and last slice: chi2/N of those {len(held)}")
    for name, fit in ({"network": kfactor.train(rest)} | kfactor.fit_baselines(rest)).items():
        k, dk = fit.predict(held.points)
        with_band = np.mean((k - held.k) ** 2 / (dk**2 + held.dk**2))
        print(
            f"  {name:<22}{with_band:6.2f} with the band, {chi2_per_point(held, fit):.2f} without"
        )


def coverage(tables):
    print(f"Share of true values inside the 68% band, {tables} synthetic tables")
    shares = []
    for seed in range(1000, 1000 + tables):  # the default was chosen on seeds below 200
        table, truth = synthetic_table(seed)
        edge = edge_rows(table)
        k, dk = kfactor.train(table.select(~edge), replicas=100, seed=seed).predict(table.points)
        inside = np.abs(k - truth) < dk
        shares.append([inside[~edge].mean(), inside[edge].mean()])
    shares = np.array(shares)
    for name, part in [("all", shares), *((name, shares[i::4]) for i, name in enumerate(SHAPES))]:
        mean, error = 100 * part.mean(axis=0), 100 * part.std(axis=0, ddof=1) / np.sqrt(len(part))
        print(
            f"  {name:<22}{mean[0]:.0f} ± {error[0]:.0f}% at the table's rows, "
            f"{mean[1]:.0f} ± {error[1]:.0f}% at its held-out edges"
        )


def real_tables(folder, with_paper, plots):
    tables = {
        name: kfactor.read_kfactors(folder / file, inputs)
        for name, (file, inputs) in TABLES.items()
    }
    atlas = tables["ATLAS 7 TeV"]
    bins = kfactor.read_table(folder / "bins_atlas7_2010.csv")
    table_1(atlas, kfactor.points_in(bins, atlas.inputs), with_paper, plots)
    held_out(tables)
    extrapolation(atlas)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--paper", action="store_true", help="add the paper's recipe (minutes)")
    parser.add_argument("--plots", type=Path, help="draw the paper's four figures here")
    parser.add_argument("--synthetic", type=int, default=120, help="number of synthetic tables")
    args = parser.parse_args()
    if args.folder:
        real_tables(args.folder, args.paper, args.plots)
    coverage(args.synthetic)


if __name__ == "__main__":
    main()
