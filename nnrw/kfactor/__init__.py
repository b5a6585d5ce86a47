"""Smooth models, with uncertainties, of a table of k-factors."""

from nnrw.base.table import read_table
from nnrw.kfactor.baselines import fit_baselines, fit_polynomial, fit_spline
from nnrw.kfactor.cross_validation import held_out_chi2, search
from nnrw.kfactor.fitting import train
from nnrw.kfactor.model import KFactorModel, load
from nnrw.kfactor.reading import EXAMPLE, points_in, read_kfactors
from nnrw.kfactor.table import KFactorTable
from nnrw.kfactor.writing import write_predictions

__all__ = [
    "EXAMPLE",
    "KFactorModel",
    "KFactorTable",
    "fit_baselines",
    "fit_polynomial",
    "fit_spline",
    "held_out_chi2",
    "load",
    "points_in",
    "read_kfactors",
    "read_table",
    "search",
    "train",
    "write_predictions",
]
