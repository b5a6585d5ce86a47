"""Section 4 of the paper: figures 2 to 8, and the accuracy targets."""

import dataclasses
import time

import numpy as np
from nnrw_toy import paper

from benchmarks.paper_study import paper_recipe
from benchmarks.paper_study.paper_recipe import SHOWN_BINS, Part
from benchmarks.paper_study.polynomial import axis_polynomial
from nnrw.plots.bin_rows import predicted_over_true
from nnrw.plots.held_out import plane, pulls
from nnrw.plots.style import save
from nnrw.plots.variations import distributions, q_acc_curves
from nnrw.toy.histories import N_EM, T_LEAD
from nnrw.toy.toy import Toy
from nnrw.training.trainer import read_ratios
from nnrw.validation.checks import Check, Truths
from nnrw.validation.folds import Folds
from nnrw.validation.validator import validate

CORNER = 0.124, 0.25
LOWEST_SCALE = paper.ALPHAS_MZ, 0.25
TARGETS = {"one left out": 0.0025, "grid": 0.005, "grid corner": 0.02, "wall s": 30}
BINS = {T_LEAD.path: range(8), N_EM.path: range(8, 16)}


def at(check, point):
    """Return which of a check's points is this (alphas_mz, scale)."""
    variations = [check.couplings.variations[name] for name in check.names]
    return np.array([(variation.alphas_mz, variation.scale) == point for variation in variations])


def targets(events, seed):
    """Measure the default model in every bin, with every variation left out in turn."""
    runs = [Toy(points).run(events, seed) for points in (paper.VARIATIONS, paper.GRID)]
    wall, cpu = time.perf_counter(), time.process_time()
    alone, grid = (validate(run, modes="leave-one-out").checks["leave-one-out"] for run in runs)
    return {
        "one left out": np.abs(alone.deviation).max(),
        "s = 0.25": np.abs(alone.deviation[at(alone, LOWEST_SCALE)]).max(),
        "grid": np.abs(grid.deviation[~at(grid, CORNER)]).max(),
        "grid corner": np.abs(grid.deviation[at(grid, CORNER)]).max(),
        "wall s": time.perf_counter() - wall,
        "CPU s": time.process_time() - cpu,
    }


def paper_check(cache, ratios, part, extent, inputs=60):
    """Leave one out with the paper's recipe. Bins outside the extent are NaN."""
    trained = paper_recipe.leave_one_out(cache, ratios, part, extent, inputs)
    truths = Truths(ratios, Folds.of(ratios).extremes)
    check = Check.joined(
        truths.check(model, [name])
        for name, model in zip(
            paper_recipe.left_out(ratios, part.points), trained.models, strict=True
        )
    )
    predicted = np.where(trained.models[0].bins.trained, check.predicted, np.nan)
    return dataclasses.replace(check, predicted=predicted), trained


def on_extent(check, like):
    """Return a check's deviations and bands at the points and bins that `like` has."""
    rows = [check.names.index(name) for name in like.names]
    columns = np.isfinite(like.predicted).all(axis=0)
    return check.deviation[rows][:, columns], (check.band / check.truth)[rows][:, columns]


def row(check, like, special, trained=None):
    deviation, band = on_extent(check, like)
    errors, odd = np.abs(deviation), at(like, special)
    return {
        "worst inner": errors[~like.extreme & ~odd].max(),
        "worst other extreme": errors[like.extreme & ~odd].max(),
        f"worst at {special}": errors[odd].max(),
        "median": np.median(errors),
        **({"widest other band": band[~odd].max()} if band.any() else {}),
        **({"CPU s": trained.cpu_seconds, "training": trained.report} if trained else {}),
    }


def polynomial_check(ratios, like):
    couplings, truth = ratios.couplings, like.truth
    names = set(couplings.variations)
    predicted = [axis_polynomial(couplings, truth, names - {name}, name) for name in like.names]
    return dataclasses.replace(like, predicted=np.array(predicted), band=0 * like.band)


def shown(path, part):
    """Return a histogram's bins that figures 7 and 8 show, as far as `part` has them."""
    bins = [index for index in SHOWN_BINS if part.bins is None or index in part.bins]
    return [index - BINS[path].start for index in bins if index in BINS[path]]


def one_parameter(folder, extent):
    """Figures 2 to 6 and 8, and the pulls."""
    run = Toy().run(extent.events, seed=1)
    ratios, validation = read_ratios(run), validate(run, modes=["leave-one-out", "split"])
    default = validation.checks["leave-one-out"]
    parts = {60: extent.one_parameter, 40: extent.fewer_inputs, 5: extent.fewer_inputs}
    papers = {
        inputs: paper_check(folder / "networks", ratios, part, extent, inputs)
        for inputs, part in parts.items()
    }
    like = papers[60][0]
    save(q_acc_curves(ratios.couplings), folder / "figure2")
    for (first, second, letter), path in zip([(3, 4, "a"), (5, 6, "b")], BINS, strict=True):
        figure = distributions(ratios, path)
        figure.axes[0].set(title="Toy shower", ylabel="Probability density")
        save(figure, folder / f"figure{first}")
        both = {"default": default, "paper's recipe": like}
        save(predicted_over_true(both, path, range(8)), folder / f"figure{second}")
        by_inputs = {f"{inputs} inputs": check for inputs, (check, _) in papers.items()}
        figure = predicted_over_true(by_inputs, path, shown(path, extent.fewer_inputs), limit=0.1)
        save(figure, folder / f"figure8{letter}")
    halves = {"Toy shower, split jobs": validation.checks["split"]}
    save(pulls(halves, validation.verdict.populated), folder / "pulls")
    return {
        "paper's recipe": row(like, like, LOWEST_SCALE, papers[60][1]),
        "default": row(default, like, LOWEST_SCALE),
        "polynomial": row(polynomial_check(ratios, default), like, LOWEST_SCALE),
        **{
            f"figure 8, {inputs} inputs": row(check, papers[5][0], LOWEST_SCALE, trained)
            for inputs, (check, trained) in papers.items()
        },
    }


def two_parameters(folder, extent):
    """Figure 7."""
    run = Toy(paper.GRID).run(extent.events, seed=1)
    default = validate(run, modes="leave-one-out").checks["leave-one-out"]
    check, trained = paper_check(folder / "networks", read_ratios(run), extent.grid, extent)
    for letter, path in zip("ab", BINS, strict=True):
        save(plane(default, path, shown(path, Part())), folder / f"figure7{letter}")
        if bins := shown(path, extent.grid):
            save(plane(check, path, bins, limit=0.02), folder / f"figure7{letter}_paper")
    return {
        "paper's recipe": row(check, check, CORNER, trained),
        "default": row(default, check, CORNER),
    }
