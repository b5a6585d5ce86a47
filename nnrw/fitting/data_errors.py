"""What the data's error sources are: statistical or not, and correlated over which histograms."""

import dataclasses
import logging
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.base.errors import NnrwError
from nnrw.base.strings import abridged
from nnrw.fitting.matched import Matched
from nnrw.histograms.analysis_names import current_name

MAX_MISSING_ENTRIES = 25
"""A bin that should hold more is empty once in 1e11 times; it was not measured."""
SAME_DISPERSION = 0.1
"""How far a count's variance-to-mean ratio may vary, when it has two or three digits."""
FEW_ENTRIES = 10
"""Effective ones, (sum w)² / sum w²."""

_STATISTICAL = re.compile(r"(data.?)?stat", re.IGNORECASE)


def statistical_sources(value: Array, errors: Mapping[str, Array], volumes: Array) -> set[str]:
    """Return the sources that are, or that hold, the error from counting events.

    Where no label says so, it is a lone error, or one whose square grows in step with the content.
    """
    if named := set(filter(_STATISTICAL.match, errors)):
        return named
    if len(errors) == 1 and "sys" not in next(iter(errors)).casefold():
        return set(errors)
    filled = value > 0
    if filled.sum() < 3:
        return set()
    rates = {name: (e**2 * volumes)[filled] / value[filled] for name, e in errors.items()}
    varied = np.ptp((value * volumes)[filled]) > np.min((value * volumes)[filled])
    return {
        name for name, r in rates.items() if varied and np.ptp(r) < SAME_DISPERSION * np.median(r)
    }


def variance_at(content: Array, error: Array, quoted_at: Array, volumes: Array) -> Array:
    """Rescale a Poisson variance to another content, interpolating across empty bins."""
    known = np.flatnonzero((quoted_at > 0) & (error != 0))
    if not len(known):
        return error**2
    rate = error[known] ** 2 / quoted_at[known] * volumes[known]
    # A few entries may all be light ones, and then say too little of their bin's usual weight.
    if (sure := quoted_at[known] ** 2 >= FEW_ENTRIES * error[known] ** 2).any():
        rate = np.maximum(rate, np.interp(known, known[sure], rate[sure]))
    rate = np.interp(np.arange(len(error)), known, rate) / volumes
    return np.where((content > 0) & (quoted_at >= 0), rate * content, error**2)


def measured_bins(data: Matched, nominal: Array, counted: bool) -> Mask:
    """Return the bins that have an error, or that hold a count whose error can be worked out.

    No bin is exact. One without an error is an empty bin of a small sample, or else a placeholder.
    """
    total = np.linalg.norm(list(data.errors.values()), axis=0)
    measured, area = total > 0, data.volumes @ (nominal * (total > 0))
    if not (counted and data.statistical and area):
        return measured
    expected = nominal * (data.volumes @ (data.value * measured)) / area
    counting = np.linalg.norm([data.errors[name] for name in data.statistical], axis=0)
    variance = variance_at(expected, counting, data.value, data.volumes)
    few = (expected**2 <= MAX_MISSING_ENTRIES * variance) & counting.any()
    return measured | (few & (data.value == 0))


def with_correlations(
    matched: Sequence[Matched], correlated: Sequence[str], joined: Sequence[str]
) -> tuple[list[Matched], list[str]]:
    """Turn the correlated sources into nuisance parameters. Return the data, and their names.

    A source belongs to its analysis, and is called ANALYSIS:SOURCE if the fit has several.
    """
    sources = list(dict.fromkeys((one.analysis, name) for one in matched for name in one.errors))
    several = len({one.analysis for one in matched}) > 1
    names: dict[tuple[str, str], str] = {}
    for patterns, apart in (correlated, several), (joined, False):
        for pattern in patterns:
            found = [source for source in sources if _is_named(pattern, *source)]
            if not found:
                raise NnrwError(
                    f"{matched[0].source.origin}: has no error source {pattern!r}; "
                    f"it has {', '.join(dict.fromkeys(name for _, name in sources))}"
                )
            names |= {source: ":".join(source) if apart else source[1] for source in found}
    if not names:
        _note_independent_systematics(matched)
    renamed = [
        dataclasses.replace(
            one,
            errors={name: e for name, e in one.errors.items() if (one.analysis, name) not in names},
            shifts={
                names[one.analysis, name]: e
                for name, e in one.errors.items()
                if (one.analysis, name) in names
            },
        )
        for one in matched
    ]
    return renamed, list(dict.fromkeys(names.values()))


def _is_named(pattern: str, analysis: str, source: str) -> bool:
    prefix, colon, rest = pattern.partition(":")
    in_analysis = bool(colon) and fnmatchcase(analysis, current_name(prefix))
    return any(source == p or fnmatchcase(source, p) for p in [pattern, *[rest] * in_analysis])


def _note_independent_systematics(matched: Sequence[Matched]) -> None:
    broken_down = (one for one in matched if len(one.errors) > 1)
    names = [name for one in broken_down for name in one.errors if name not in one.statistical]
    if names := list(dict.fromkeys(names)):
        logging.getLogger("nnrw").warning(
            "the data's errors %s are taken as independent between bins; see --correlated",
            abridged(names, 5),
        )
