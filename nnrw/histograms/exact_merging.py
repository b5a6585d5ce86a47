"""Merging the objects that don't add up over jobs, by running `finalize` again."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.strings import abridged
from nnrw.histograms.jobs import Refinalised
from nnrw.histograms.proportional import agree, common_factor
from nnrw.histograms.tally import Tally
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.formulas import refinalise_by_formula
from nnrw.histograms.yoda_io.job_reader import JobReader
from nnrw.histograms.yoda_io.paths import analysis_of
from nnrw.histograms.yoda_io.refinalise import refinalise_by_rivet

UNMERGEABLE = (
    "only its analysis's finalize() can merge it over jobs, and Rivet can't repeat that here; "
    "install Rivet, put your own analysis on RIVET_ANALYSIS_PATH, and keep it reentrant"
)


def merge_exactly(
    name: str,
    tallies: dict[str, Tally],
    paths: Sequence[str],
    groups: Sequence[Sequence[Path]],
    shares: Array,
    streams: Sequence[str],
) -> dict[str, str]:
    """Replace the tallies at these paths. Remove those that can't be merged, and return why."""
    with_raw = JobReader(YodaFile(groups[0][0]), streams).raw_paths.keys()
    if averaged := [path for path in paths if analysis_of(path) not in with_raw]:
        logging.getLogger("nnrw").warning(
            "%s has no /RAW objects for %s, so the jobs' finalised values are averaged; that is "
            "wrong for a ratio of sparse histograms, and for a histogram scaled by a constant",
            *(name, abridged(averaged, 1)),
        )
    left = {path: tallies[path].observable for path in paths if analysis_of(path) in with_raw}
    for refinalise in refinalise_by_rivet, refinalise_by_formula:
        for path, merged in refinalise(list(left.values()), groups, streams) if left else ():
            tallies[path] = _refinalised(tallies[path], merged, shares)
            del left[path]
    for path in left:
        del tallies[path]
    return dict.fromkeys(left, UNMERGEABLE)


def _refinalised(added: Tally, merged: Refinalised, shares: Array) -> Tally:
    """Share the merged value out by each group's empirical influence, for the jackknife."""
    value, share = merged.value, shares[:, None, None]
    with np.errstate(all="ignore"):
        degrees = np.log2(merged.doubled / value)  # 1 for a count, and 0 for a ratio
        degree = np.median(degrees[known]) if (known := np.isfinite(degrees)).any() else 0.0
        influence = (merged.group_doubled / (1 + share) ** degree - value) * (1 + share)
    grows = bool(degree > 0.5)
    influence[~np.isfinite(influence)] = 0
    influence -= share * influence.sum(axis=0)
    raw = added.total.sum(axis=0)
    factor = common_factor(value, raw)[:, None]
    if added.filled and factor.all() and agree(factor * raw, value):
        # A histogram that was only scaled keeps its raw sums, from which its noise is modelled.
        weight = common_factor(added.total - influence / factor, value)[..., None]
        return replace(added, weight=weight, grows_with_events=grows)
    weight = np.broadcast_to(share, (*influence.shape[:2], 1))
    variance = np.nan_to_num(merged.error**2, posinf=0)
    total = share * value + influence
    return Tally(added.observable, total, weight, variance, added.entries, None, grows)
