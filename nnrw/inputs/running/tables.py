"""alphaS from outside: an installed LHAPDF set, or a table of the user's."""

import re
from collections.abc import Callable

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.output import PathLike
from nnrw.base.table import read_table

AlphaS = Callable[[Array], Array]
"""alphaS at an array of mu² in GeV²."""

_HEADERS = re.compile("q|mu|μ|scale", re.IGNORECASE), re.compile("alpha|α|a_?s", re.IGNORECASE)
# Q2, mu^2 or TeV, but not a comment's MSHT20, 2-loop or 13TeV.
_OTHER_SCALE = re.compile(r"(?<=[^\d\s])[2²](?![\d.-])|(?<!\d)[MT]eV")


class LhapdfAlphaS:
    """The alphaS of an LHAPDF set. Given by name, it needs only the set's `.info` file."""

    def __init__(self, name: str) -> None:
        if not name.strip():
            raise NnrwError("the name of the LHAPDF set is empty")
        try:
            import lhapdf
        except ImportError:
            raise NnrwError(
                f"{name}: LHAPDF is missing; get it with `conda install -c conda-forge lhapdf`"
            ) from None
        lhapdf.setVerbosity(0)
        try:
            if name.isdigit() or "/" in name:  # a member may have an alphaS of its own
                self._alphas = lhapdf.mkPDF(int(name) if name.isdigit() else name)
                info = self._alphas.info()
            else:
                self._alphas, info = lhapdf.mkAlphaS(name), lhapdf.getPDFSet(name)
            self.loops = int(info.get_entry("AlphaS_OrderQCD")) + 1
        except (RuntimeError, ValueError) as error:
            raise NnrwError(
                f"{name}: LHAPDF can't load this set ({error}); install it with `lhapdf install` "
                "or add its parent folder to LHAPDF_DATA_PATH"
            ) from None
        self.name = name

    def __call__(self, mu2: Array) -> Array:
        """Return alphaS."""
        values = np.vectorize(self._alphas.alphasQ2, otypes=[float])(mu2)
        for wrong in np.asarray(mu2)[~((values > 0) & (values < 1e3))][:1]:
            raise NnrwError(
                f"{self.name}: has no usable alphaS at Q = {wrong**0.5:.3g} GeV, which is needed"
            )
        return values


def lhapdf_alphas(name: str) -> LhapdfAlphaS:
    """Return alphaS(mu²) of an installed set, given as `NAME`, `NAME/MEMBER` or its LHAPDF ID."""
    return LhapdfAlphaS(name)


def table_alphas(path: PathLike) -> AlphaS:
    """Return alphaS(mu²) from a text file with two columns: Q in GeV, and alphaS."""
    q, values = _read_table(path)
    log_mu2 = 2 * np.log(q)

    def alphas(mu2: Array) -> Array:
        wanted = np.log(mu2)
        # A table that has reached 1 is complete: showers freeze or cap their coupling there.
        too_low = values[0] < 1 and wanted.min() < log_mu2[0] - 1e-6
        if too_low or wanted.max() > log_mu2[-1] + 1e-6:
            raise NnrwError(
                f"{path}: covers Q = {q[0]:.4g} to {q[-1]:.4g} GeV, but the shower reads alphaS "
                f"from {np.min(mu2) ** 0.5:.4g} to {np.max(mu2) ** 0.5:.4g} GeV; extend the table"
            )
        return 1 / np.interp(wanted, log_mu2, 1 / values)  # exact at one loop

    return alphas


def _read_table(path: PathLike) -> tuple[Array, Array]:
    table = read_table(path).headed_by(lambda name: any(kind.match(name) for kind in _HEADERS))
    # With a header, the columns may be in any order and among others.
    named = [[i for i, name in enumerate(table.names) if kind.match(name)] for kind in _HEADERS]
    if all(len(found) == 1 for found in named):
        columns = [found[0] for found in named]
    elif len(table.rows[0]) == 2:
        columns = [0, 1]
    else:
        raise NnrwError(f"{path}: should hold two columns, or name two of them Q and alphas")
    for header in table.headers:  # a line of its own may give the units
        if _OTHER_SCALE.search(scale_name := header[columns[0]]):
            raise NnrwError(f"{path}: the scale column is {scale_name!r}, and must be Q in GeV")
    rows = np.column_stack([table.column(column) for column in columns])
    for row in np.flatnonzero((rows <= 0).any(axis=1))[:1]:
        raise NnrwError(f"{path}: line {table.lines[row]}: Q and alphaS must be positive")
    # A quark threshold may list one Q twice; the higher value comes first, as alphaS falls.
    q, values = rows[np.lexsort((-rows[:, 1], rows[:, 0]))].T
    if q[-1] < 1 or values[-1] > 1:
        raise NnrwError(f"{path}: is no running coupling; the columns are Q in GeV, alphaS")
    return q, values
