"""The band of one half of a run's jobs, against the other half.

A hidden on-the-fly variation has the same events as the training, and so the same fluctuation. It
tests the interpolation but not the band. The other half's fluctuation is its own.
"""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from nnrw.base.arrays import Indices
from nnrw.histograms.jobs import Count
from nnrw.ratios.noise import has_jackknife
from nnrw.ratios.ratios import Ratios
from nnrw.runs.run import Run
from nnrw.runs.run_folder import job_files, read_run
from nnrw.training.options import TrainingOptions
from nnrw.training.trainer import MIN_VARIATIONS
from nnrw.validation.checks import Check, Truths
from nnrw.validation.training import fold_models

HALVINGS = 6
HIDE_EVERY = 4


def jackknifed_halves(run: Run, seed: int) -> list[tuple[Indices, Indices]]:
    """Return random halvings of the run's groups in which both halves have a jackknife."""
    rng, groups = np.random.default_rng(seed), len(run.shares)
    bare = dataclasses.replace(run, tallies={})
    orders = [rng.permutation(groups) for _ in range(HALVINGS if groups > 1 else 0)]
    return [
        (order[::2], order[1::2])
        for order in orders
        if has_jackknife(_part(bare, order[::2])) and has_jackknife(_part(bare, order[1::2]))
    ]


def halves(
    run: Run, on_disk: bool, select: Sequence[str], seed: int, at_most: int
) -> Iterator[tuple[Run, Run]]:
    """Yield pairs of independent halves; none if the run can't be split."""
    halvings = jackknifed_halves(run, seed)[:at_most]
    for first, second in halvings:
        yield _part(run, first), _part(run, second)
    # Without a jackknife a half needs its own sums of squared weights, which only the files have.
    if not halvings and on_disk and run.jobs == len(files := job_files(run.name)) > 1:
        yield read_run(run.name, select, files[::2]), read_run(run.name, select, files[1::2])


def _part(run: Run, groups: Indices) -> Run:
    """Take some groups. What the run keeps only as a total is shared out by the events."""
    share = float(run.shares[groups].sum())

    def scaled(count: Count | None) -> Count | None:
        return count and Count(count.sumw * share, count.sumw2 * share, count.entries * share)

    tallies = {
        path: dataclasses.replace(
            tally,
            total=tally.total[groups],
            weight=tally.weight[groups],
            variance=tally.variance * share,
            corrected_variance=None
            if tally.corrected_variance is None
            else tally.corrected_variance * share,
            entries=tally.entries * share,
            filled=scaled(tally.filled),
        )
        for path, tally in run.tallies.items()
    }
    shares, jobs = run.shares[groups] / share, round(run.jobs * share)
    return dataclasses.replace(
        run, tallies=tallies, events=scaled(run.events), jobs=jobs, shares=shares
    )


def check_halves(
    whole: Truths, names: list[str], pair: tuple[Run, Run], turn: int, training: TrainingOptions
) -> Check:
    """Train on one half without a quarter of `names`, and predict those in the other half."""
    own, other = (Ratios.of([run]) for run in pair)
    names = [name for name in names if name in own.sources and name in other.sources]
    inner = [name for name in names if name not in whole.extremes]
    hidden = inner[turn % min(HIDE_EVERY, len(inner) or 1) :: HIDE_EVERY]
    if len(names) - len(hidden) < MIN_VARIATIONS:
        hidden = []
    (model,) = fold_models(own.only(names), [hidden], training)
    asked = other.only(hidden or names)
    bands = model.predict(**asked.couplings.query(list(asked.sources)))
    points = len(asked.sources)
    # A bin that this half has no events in has no prediction to test.
    predicted = np.where(model.bins.nominal == 0, np.nan, bands.ratio)
    return Check(
        whole.bins,
        whole.ratios.couplings,
        list(asked.sources),
        np.zeros(points, bool),
        np.ones(points, bool),
        predicted,
        bands.ratio_error,
        np.concatenate([bins.ratio for bins in asked.histograms.values()]).T,
        bands.ratio_error,  # each half divides by its own nominal, whose error cancels
        np.concatenate([asked.errors(path) for path in asked.histograms]).T,
    )
