"""Split-half validation: the band from half of a run's jobs, against the other half.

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
from nnrw.validation.checks import Check, Truths
from nnrw.validation.cross_validation import fold_models
from nnrw.validation.folds import Folds

HALVINGS = 6
"""Each trains a model. They share their events, so more would add little."""
HIDE_EVERY = 4
"""So that the band is tested between training points, and most of those stay."""


def _jackknifed_halves(run: Run, seed: int) -> list[tuple[Indices, Indices]]:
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
    halvings = _jackknifed_halves(run, seed)[:at_most]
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
    whole: Truths, training: Ratios, pair: tuple[Run, Run], turn: int, options: TrainingOptions
) -> Check:
    """Train on one half of the first run, and predict the other half's weights.

    The model is without a quarter of those weights. It has the other runs whole, because they
    share no events with either half.
    """
    own, other = Ratios.of([pair[0], *training.runs[1:]]), Ratios.of([pair[1]])
    own = own.only(name for name in training.sources if name in own.sources)
    names = [name for name in own.sources if name in other.sources]
    inner = [name for name in names if name not in whole.extremes]
    hidden = inner[turn % min(HIDE_EVERY, len(inner) or 1) :: HIDE_EVERY]
    if not Folds.of(own).can_predict(hidden):
        hidden = []
    (model,) = fold_models(own, [hidden], options)
    asked = other.only(hidden or names)
    bands = model.predict(**model.queries.of_variations(asked.couplings, list(asked.sources)))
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
        np.concatenate([asked.histograms[path].ratio for path in own.histograms]).T,
        bands.ratio_error,  # each half divides by its own nominal, whose error cancels
        np.concatenate([asked.errors(path) for path in own.histograms]).T,
    )
