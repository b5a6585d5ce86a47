"""Run folders from YODA files that nnrw did not make."""

from nnrw.existing.folder import init_run
from nnrw.existing.plan import Plan

__all__ = ["Plan", "init_run"]
