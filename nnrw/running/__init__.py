"""The coupling that a shower applies at a new point, and so the q_acc of that point."""

from nnrw.running.curves import Curves
from nnrw.running.showers import coupling, toy_shower
from nnrw.running.tables import lhapdf_alphas, table_alphas

__all__ = ["Curves", "coupling", "lhapdf_alphas", "table_alphas", "toy_shower"]
