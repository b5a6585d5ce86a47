"""Another run's nominal and variations, as variations of this run's nominal."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ME_SCALE, Couplings, Variation
from nnrw.inputs.parameters import Parameter, Point
from nnrw.inputs.running import Curves

SAME_SCALES = 0.01
"""Relative: the ends of two runs' mu2 agree this well if only their rounding differs."""


def joined_plain(runs: Sequence[tuple[str, Couplings]]) -> dict[str, Parameter]:
    """Return the plain parameters of all these named runs, with the first's values as nominal."""
    joined: dict[str, Parameter] = {}
    listed_by: dict[str, str] = {}
    for run, couplings in runs:
        for name, own in couplings.plain.items():
            first, origin = joined.setdefault(name, own), listed_by.setdefault(name, run)
            if (own.logarithmic, own.default) != (first.logarithmic, first.default):
                raise NnrwError(f"{run}: gives {name} another transform or default than {origin}")
    for run, couplings in runs:
        for name, parameter in joined.items():
            if name not in couplings.plain and parameter.default is None:
                raise NnrwError(
                    f"{run}: does not list the parameter {name}, which {listed_by[name]} has; add "
                    "its value under `parameters` in couplings.yaml"
                )
    nominal = _plain_point(joined, runs[0][1])
    return {name: parameter.spanning(nominal[name]) for name, parameter in joined.items()}


def as_variations(nominal: Couplings, other: Couplings, name: str) -> dict[str, Variation]:
    """Return the other run's nominal, under the empty name, and its variations.

    `name` is what an error calls that run.
    """
    point = _plain_point(nominal.plain, other)
    moved = _moved(nominal, other, point, name)
    by_formula = _has_moved_cutoff(nominal, other, moved, name)
    formula = Curves(replace(nominal, shower=nominal.shower.unlimited), smooth=other.smooth)
    if by_formula:  # its own curves start elsewhere, and may be capped elsewhere
        q_run = formula.q_acc(other.alphas_mz, other.scale)
    else:
        q_run = _resampled(other.coupling, other.mu2, nominal.mu2) / nominal.coupling
    by_formula &= not (other.is_cut_off or other.shower.max_change)
    related = {"": Variation(q_run, other.alphas_mz, other.scale, moved)}
    for weight, own in other.variations.items():
        if by_formula and own.alphas_mz and own.scale:
            q_acc = formula.q_acc(own.alphas_mz, own.scale)
        else:
            q_acc = q_run * _resampled(own.q_acc, other.mu2, nominal.mu2)
        plain = _moved(nominal, other, {**point, **own.plain}, name)
        related[weight] = replace(own, q_acc=q_acc, plain=plain)
    if nominal.varies_matrix_element:
        curves = _matrix_element_curves(nominal, other, name)
        return {weight: replace(one, q_me=curves[weight]) for weight, one in related.items()}
    return related


def _matrix_element_curves(nominal: Couplings, other: Couplings, name: str) -> dict[str, Array]:
    """Return q_me for the other run's nominal and variations."""
    ours, theirs = nominal.shower, other.shower
    if not other.varies_matrix_element:
        raise NnrwError(f"{name}: its process has no power of alphaS, and the nominal's has")
    if (ours.cmw, ours.fs_as_fac) != (theirs.cmw, theirs.fs_as_fac):
        raise NnrwError(
            f"{name}: has another KFACTOR_SCHEME or FS_AS_FAC than the nominal, which moves the "
            "scales of jets and not that of the hard process; no curve holds that"
        )
    coupling, scale = other.coupling, nominal.scale_with(other.nominal[ME_SCALE.name])
    if not math.isclose(scale, other.scale):
        coupling = Curves(other, smooth=False).coupling(other.alphas_mz, scale)
    q_run = _resampled(coupling, other.mu2, nominal.mu2) / nominal.coupling
    varied = zip(other.variations, other.q_me, strict=True)
    return {"": q_run} | {key: q_run * _resampled(q, other.mu2, nominal.mu2) for key, q in varied}


def _plain_point(parameters: Mapping[str, Parameter], run: Couplings) -> dict[str, float]:
    """Return the run's values, and the default or else the nominal of those that it lacks."""
    unlisted = {n: p.nominal if p.default is None else p.default for n, p in parameters.items()}
    return unlisted | {name: parameter.nominal for name, parameter in run.plain.items()}


def _moved(nominal: Couplings, other: Couplings, point: Point, name: str) -> dict[str, float]:
    for key, value in point.items():
        if key not in nominal.plain and value != other.plain[key].default:
            raise NnrwError(f"{name}: sets {key} to {value:g}, and the model has no such parameter")
    listed = nominal.plain.items()
    return {key: point[key] for key, parameter in listed if point[key] != parameter.nominal}


def _has_moved_cutoff(nominal: Couplings, other: Couplings, moved: Point, name: str) -> bool:
    """Refuse another range of scales, unless a plain parameter is the cutoff, as pT or as pT²."""
    ours, theirs = nominal.shower, other.shower
    factor = theirs.cutoff_mu2 / ours.cutoff_mu2
    if has_moved := not math.isclose(factor, 1, rel_tol=1e-6):
        if not any(
            math.isclose(value**power, factor * nominal.plain[key].nominal ** power, rel_tol=1e-4)
            for key, value in moved.items()
            for power in (1, 2)
        ):
            raise NnrwError(
                f"{name}: its shower stops at {theirs.cutoff_mu2:g} GeV² and the nominal's at "
                f"{ours.cutoff_mu2:g} GeV², which is more than a change of the coupling, and no "
                "plain parameter changes with it"
            )
        if replace(theirs, cutoff_mu2=ours.cutoff_mu2).unlimited != ours.unlimited:
            raise NnrwError(
                f"{name}: its shower differs from the nominal's in more than the cutoff"
            )
    ends = [-1] if has_moved else [0, -1]
    if not np.allclose(other.mu2[ends], nominal.mu2[ends], rtol=SAME_SCALES):
        raise NnrwError(
            f"{name}: its mu2 runs from {other.mu2[0]:.5g} to {other.mu2[-1]:.5g} GeV² and the "
            f"nominal's from {nominal.mu2[0]:.5g} to {nominal.mu2[-1]:.5g}, so it is another set-up"
        )
    return has_moved


def _resampled(curve: Array, mu2: Array, wanted: Array) -> Array:
    """Interpolate a positive curve, linearly in both logarithms."""
    if np.array_equal(mu2, wanted):
        return curve
    return np.exp(np.interp(np.log(wanted), np.log(mu2), np.log(curve)))
