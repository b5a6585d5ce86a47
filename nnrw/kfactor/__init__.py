"""Smooth models, with uncertainties, of a table of k-factors."""

from nnrw.base.table import read_table
from nnrw.kfactor.baselines import fit_baselines
from nnrw.kfactor.cross_validation import search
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
    "load",
    "points_in",
    "read_kfactors",
    "read_table",
    "search",
    "train",
    "write_predictions",
]
