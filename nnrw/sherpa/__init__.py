"""Run folders from Sherpa 2.2 or 3 and Rivet. Nothing outside this package knows Sherpa."""

from nnrw.sherpa.generation import generate
from nnrw.sherpa.preparation import prepare
from nnrw.sherpa.setup import Setup

__all__ = ["Setup", "generate", "prepare"]
