"""Fitting a model's parameters to data."""

from nnrw.fitting.fitter import fit
from nnrw.fitting.result import Estimate, Fit

__all__ = ["Estimate", "Fit", "fit"]
