"""The variance of a bin, where it is not the sum of squared weights.

sumW2 is the variance of independent fills of a Poisson number of events. But a run has a fixed
number of events, one event may fill a histogram many times, and the divisor fluctuates with the
bins. What one job tells of that is modelled here. The scatter between jobs tells the rest.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array, Mask
from nnrw.histograms.jobs import SAME_COUNT, SAME_FACTOR, Count, event_count
from nnrw.histograms.tally import Tally

CLUSTERING = 0.25
"""1/k, where one event's fills of a bin are negative binomial: variance = mean + mean²/k.
Particle multiplicities have k from 1.5 (soft proton collisions) to over 10 (Z decays)."""
MIN_WEIGHT_VARIANCE = 1e-3
"""As a share of sumW2: with weighted events, that of the fills' weights is a noisy difference."""
NEAR_DIVISOR = 0.3
"""A sum stands in for the divisor if it leaves less than this of its change between streams."""


@dataclass(frozen=True, eq=False)
class Fills:
    """How a run's events filled one observable. Variances are in the units of `tally.variance`."""

    tally: Tally
    events: Count | None

    @cached_property
    def is_plain(self) -> bool:
        """Whether nothing shows that an event filled it twice, or with a weight of its own."""
        filled, events = self.tally.filled, self.events
        if events is None or np.isnan(event_count(events)):
            return True
        if filled is None:
            return not np.sum(self.tally.entries) > events.entries * (1 + SAME_FACTOR)
        surplus = filled.entries / events.entries - 1
        if abs(surplus) < SAME_FACTOR:  # every event once
            return bool(_is_equal(_design_effect(filled), _design_effect(events)))
        return surplus < 0 and (_is_unweighted(filled) or not _is_unweighted(events))

    @cached_property
    def is_exact(self) -> bool:
        """Whether its sums of squared weights give the whole variance of a ratio."""
        return self.is_plain and self.tally.filled is not None and _is_unweighted(self.tally.filled)

    @cached_property
    def divisor(self) -> Count | None:
        """The sum of weights that the histogram was divided by, if its bins are part of that."""
        return self._normaliser if self.is_plain or self._normaliser is not self.events else None

    @cached_property
    def _normaliser(self) -> Count | None:
        tally = self.tally
        if tally.filled is None or tally.grows_with_events:
            return None
        divisor, volumes = tally.weight.sum(axis=0)[:, 0], tally.observable.binning.volumes
        if not divisor.all() or (len(divisor) > 1 and _is_equal(divisor, divisor[0]).all()):
            return None
        visible = Count(
            np.nansum(tally.total.sum(axis=0) * volumes, axis=1),
            np.nansum(tally.variance * volumes**2, axis=1),
            float(np.nansum(tally.entries)),
        )
        sums = tally.filled, self.events, visible
        counts = [count for count in sums if count is not None and count.sumw.all()]
        if len(divisor) == 1:  # a lone stream shows no proportionality, only equality
            return next((count for count in counts if _is_equal(count.sumw, divisor).all()), None)
        misses = [_relative_range(divisor / count.sumw) for count in counts]
        limit = min([*misses, NEAR_DIVISOR * _relative_range(divisor)]) + SAME_FACTOR
        return next((c for c, miss in zip(counts, misses, strict=True) if miss <= limit), None)

    @cached_property
    def dispersion(self) -> Array:
        """The index of dispersion: each bin's variance over its sumW2, before `divisor`."""
        tally, events = self.tally, self.events
        if self.is_plain or tally.filled is None or events is None:
            return np.ones(len(tally.entries))
        mean = np.nan_to_num(tally.entries) / events.entries
        each_bin_once = _is_equal(mean.max(), 1)
        if self.divisor:  # the area takes out the fluctuation of the number of fills itself
            fano = 1 - mean * each_bin_once
        elif each_bin_once or tally.filled.entries <= events.entries:
            fano = 1 - mean * (self._normaliser is not None)
        else:
            fano = 1 + CLUSTERING * mean
        # sumW2 splits into the number of fills and the spread of their weights.
        with np.errstate(all="ignore"):
            number = tally.total.sum(axis=0)[0] ** 2 / (tally.variance[0] * tally.entries)
        number = np.nan_to_num(number * _design_effect(events)).clip(max=1)
        floor = 0 if _is_unweighted(events) else MIN_WEIGHT_VARIANCE
        return np.maximum(1 - number + number * fano, floor)

    @cached_property
    def fractions(self) -> tuple[Array, Count]:
        """Each bin's fraction (streams, bins) of `divisor`, and the rest, outside the bins."""
        tally, divisor, volumes = self.tally, self.divisor, self.tally.observable.binning.volumes
        assert divisor is not None
        sumw = np.nan_to_num(tally.total.sum(axis=0)) * volumes
        entries = divisor.entries - float(np.nansum(tally.entries))
        outside = float(entries > 0.5 + SAME_COUNT * divisor.entries)
        rest = Count(
            outside * (divisor.sumw - sumw.sum(axis=1)),
            outside * np.abs(divisor.sumw2 - np.nansum(tally.variance * volumes**2, axis=1)),
            entries,
        )
        return sumw / divisor.sumw[:, None], rest

    @cached_property
    def excess(self) -> Array:
        """A share of sumW2 that does not cancel against `divisor`, for what one job can't show.

        Fewer fills than events may be a fraction of the events, with the variance p (1 - p), or a
        mean multiplicity, with p. They differ as p nears 1, and there the wider one is taken.
        """
        tally, events = self.tally, self.events
        if events and tally.filled and self.divisor is events:
            fewer = not _is_equal(tally.filled.entries, events.entries)
            return np.nan_to_num(tally.entries / events.entries) ** 2 * fewer
        return np.zeros(len(tally.entries))

    @cached_property
    def variance(self) -> Array:
        """Of each value, (streams, bins), with `divisor` propagated by the delta method."""
        variance = self.tally.variance * self.dispersion
        if self.divisor is None:
            return variance
        (fractions, rest), volumes = self.fractions, self.tally.observable.binning.volumes
        of_divisor = np.nansum(variance * volumes**2, axis=1) + rest.sumw2
        own = variance * (1 - 2 * fractions + self.excess)
        return np.maximum(own + of_divisor[:, None] * (fractions / volumes) ** 2, 0)


def _is_equal(one: ArrayLike, other: ArrayLike) -> Mask:
    return np.isclose(one, other, rtol=SAME_FACTOR, atol=0)


def _relative_range(values: Array) -> float:
    return float(np.ptp(values) / abs(values[0]))


def _design_effect(count: Count) -> float:
    """Return Kish's design effect of the nominal weights, <w²> / <w>², which is 1 if equal."""
    with np.errstate(all="ignore"):
        return float(count.entries * count.sumw2[0] / count.sumw[0] ** 2)


def _is_unweighted(count: Count) -> bool:
    return bool(_is_equal(_design_effect(count), 1))
