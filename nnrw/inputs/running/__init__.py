"""The coupling that a shower applies at a new point, and so the q_acc of that point."""

from nnrw.inputs.running.curves import Curves
from nnrw.inputs.running.showers import coupling, toy_shower
from nnrw.inputs.running.tables import lhapdf_alphas, table_alphas

__all__ = ["Curves", "coupling", "lhapdf_alphas", "table_alphas", "toy_shower"]
