"""Calls of the Python API."""

import itertools

import numpy as np
from nnrw_toy import paper

import nnrw
from benchmarks import paper_recipe_speed, toy_speed
from benchmarks.peers import apprentice_fits, apprentice_set
from benchmarks.speed import large_runs
from benchmarks.speed.measure import Cost, call, row
from nnrw import kfactor
from nnrw.kfactor.baselines import SPLINE_KNOTS, least_squares, spline_basis
from nnrw.training.options import TrainingOptions
from nnrw.training.trainer import read_ratios, train_on


def _points(count):
    rng = np.random.default_rng(1)
    return np.stack([rng.uniform(0.11, 0.122, count), rng.uniform(0.6, 1.8, count)], axis=1)


def prediction(thrust, _):
    for run in nnrw.read_run(thrust), large_runs.in_memory(1000):
        ratios = read_ratios(run)
        model, cubics = train_on(ratios), apprentice_fits(ratios, order=3)
        together, size = apprentice_set(cubics), f"{len(model.bins):,} bins"
        points = itertools.cycle(_points(1000).tolist())

        def band(model=model, points=points):
            bands = model.predict(*next(points))
            return bands.value, bands.error

        def bin_by_bin(cubics=cubics, point=_points(1)[0]):  # noqa: B008
            return [cubic(point) for cubic in cubics]

        yield row(
            f"`predict`: value and band, one (alphaS, s), {size}", call(band),
            "Apprentice, value only, bin by bin", call(bin_by_bin),
        )  # fmt: skip
        batch = _points(10_000)
        curves = model.queries.curves(*batch.T)
        theirs = call(lambda s=together, b=batch[:500]: [s.vals(x) for x in b], per=500)
        for name, work in (
            ("`central`, per curve", lambda m=model, q=curves: m.central(q_acc=q)),
            ("`central`, per (alphaS, s)", lambda m=model, b=batch: m.central(*b.T)),
        ):
            ours = call(work, per=len(batch))
            yield row(f"{name} of 10,000, {size}", ours, "Apprentice, `AppSet.vals`", theirs)


def training(thrust, _):
    ratios = read_ratios(thrust)
    networks = 20 * sum(len(bins.nominal) for bins in ratios.histograms.values())
    ours = call(lambda: train_on(ratios))
    q_acc, targets = paper_recipe_speed.example_problem(1)
    paper_recipe_speed.serial_loop(q_acc, targets[0], 1)  # the first optimiser imports for seconds
    step = call(lambda: paper_recipe_speed.serial_loop(q_acc, targets[0], 2000), per=2000).seconds
    work = f"`train`: {networks} networks"
    yield row(work, ours, "100,000 serial Adam steps of one network", Cost(step * 1e5))
    yield row(work, ours, "Apprentice, cubics", call(lambda: apprentice_fits(ratios, order=3)))
    ours = call(
        lambda: train_on(ratios, TrainingOptions("paper", max_steps=2000)), per=2000 * networks
    )
    yield row("`train`, paper's recipe, per network and step", ours, "serial Adam", Cost(step))


def toy(*_):
    couplings = [paper.varied(), *(paper.varied(*point) for point in paper.VARIATIONS)]
    plain = call(lambda: sum(1 for _ in toy_speed.plain_histories(3000, couplings)), per=3000)
    for events in 10**4, 10**6:
        yield row(
            f"`Toy.run`: {events:,} histories, 20 variations",
            call(lambda n=events: nnrw.Toy().run(n)),
            "plain Python loop", Cost(plain.seconds * events),
        )  # fmt: skip


def analysis(thrust, _):
    for run in nnrw.read_run(thrust), large_runs.in_memory(1000):
        ratios = read_ratios(run)
        model = train_on(ratios)
        size = f"{len(model.bins):,} bins"
        once = call(lambda r=ratios: train_on(r))
        yield row(
            f"`validate`: leave one out, {size}",
            call(lambda r=run: nnrw.validate(r, modes="leave-one-out")),
            "one training per variation", Cost(once.seconds * len(ratios.sources)),
        )  # fmt: skip
        evaluations = nnrw.fit(model, run).evaluations
        cubics, point = apprentice_fits(ratios, order=3), _points(1)[0]
        each = call(lambda c=cubics, x=point: [cubic(x) for cubic in c]).seconds
        yield row(
            f"`fit`: alphaS, {size}", call(lambda m=model, r=run: nnrw.fit(m, r)),
            f"its {evaluations} evaluations in Apprentice, bin by bin", Cost(each * evaluations),
        )  # fmt: skip


def fit_spline(table):
    return least_squares(table, spline_basis(table, SPLINE_KNOTS, ()))


def kfactors(*_):
    rng = np.random.default_rng(1)
    for rows in 140, 2000:
        points = np.stack([np.exp(rng.uniform(4.6, 7.6, rows)), rng.uniform(0, 3, rows)], axis=1)
        truth = 1 + 0.03 * np.log(points[:, 0] / 300) ** 2 + 0.01 * points[:, 1] ** 2
        errors = np.full(rows, 0.005)
        table = kfactor.KFactorTable(("pt", "y"), points, rng.normal(truth, errors), errors)
        yield row(
            f"`kfactor.train`: 500 replicas, {rows:,} rows", call(lambda t=table: kfactor.train(t)),
            "one scipy spline", call(lambda t=table: fit_spline(t)),
        )  # fmt: skip
        model, spline = kfactor.train(table), fit_spline(table)
        yield row(
            f"k-factor `predict`: {rows:,} points", call(lambda m=model, x=points: m.predict(x)),
            "the spline", call(lambda s=spline, x=points: s.predict(x)),
        )  # fmt: skip
