"""alphaS curves as LHAPDF sets, which is how Sherpa takes a free-form variation."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.running.lambda_qcd import FROZEN
from nnrw.sherpa.cards import ALPHAS_SET, CURVE_SET, Card
from nnrw.sherpa.design import Curve

# Dense where alphaS freezes and where flavours set in.
_Q = np.round(np.concatenate([np.geomspace(0.2, 2, 70)[:-1], np.geomspace(2, 2e4, 51)]), 4)

_INFO = """\
SetDesc: alphaS curves for shower variations, written by nnrw. The parton densities are dummies.
Format: lhagrid1
DataVersion: 1
SetIndex: {index}
NumMembers: {members}
Flavors: [21]
NumFlavors: 5
FlavorScheme: variable
XMin: 0.001
XMax: 1
QMin: 1
QMax: 1000
MZ: {mz}
MDown: 0
MUp: 0
MStrange: 0
MCharm: {masses[0]}
MBottom: {masses[1]}
MTop: {masses[2]}
AlphaS_Type: ipol
AlphaS_OrderQCD: {order}
AlphaS_Qs: {scales}
"""
_MEMBER = """\
PdfType: central
Format: lhagrid1
AlphaS_MZ: {alphas_mz:g}
AlphaS_Vals: {values}
---
0.001 0.01 0.1 1
1 10 100 1000
21
{grid}---
"""


def write_tables(card: Card, nominal: Couplings, curves: Sequence[Curve], folder: Path) -> None:
    """Write the members of nnrw's two sets that a card names, for its nominal coupling."""
    if missing := [member for member in card.members(CURVE_SET) if member >= len(curves)]:
        raise NnrwError(f"the card names {CURVE_SET}/{missing[0]}, and that set has no such member")
    free = {member: curves[member] for member in card.members(CURVE_SET)}
    shifted = {m: Curve(m / 1e4 - nominal.alphas_mz) for m in card.members(ALPHAS_SET)}
    # Sherpa freezes a table where its own running at the table's order reaches 1. At one loop that
    # is below any cutoff, which leaves a free-form curve as it is.
    _write_set(folder / CURVE_SET, 990_000, 0, free, nominal)
    _write_set(folder / ALPHAS_SET, 991_000, nominal.shower.loops - 1, shifted, nominal)


def _write_set(
    folder: Path, index: int, order: int, members: Mapping[int, Curve], nominal: Couplings
) -> None:
    if not members:
        return
    folder.mkdir(exist_ok=True)
    info = _INFO.format(
        index=index,
        members=max(members) + 1,
        mz=nominal.shower.mz,
        masses=nominal.shower.quark_masses,
        order=order,
        scales=_listed(_Q),
    )
    (folder / f"{folder.name}.info").write_text(info, encoding="ascii")
    for member, curve in members.items():
        alphas = curve.alphas(nominal, _Q**2)
        text = _MEMBER.format(
            alphas_mz=nominal.alphas_mz + curve.shift,
            values=_listed(_unfrozen(alphas) if folder.name == ALPHAS_SET else alphas),
            grid="1\n" * 16,
        )
        (folder / f"{folder.name}_{member:04d}.dat").write_text(text, encoding="ascii")


def _unfrozen(alphas: Array) -> Array:
    """Extrapolate a running alphaS into the frozen region: interpolation rounds off a kink."""
    frozen = int(np.sum(alphas > FROZEN - 1e-6))
    slope = np.polyfit(range(3), np.log(alphas[frozen : frozen + 3]), 2)
    steps = np.arange(-frozen, 0).clip(-3)
    return np.concatenate([np.exp(np.polyval(slope, steps)), alphas[frozen:]])


def _listed(values: Array) -> str:
    return f"[{', '.join(f'{value:.6g}' for value in values)}]"
