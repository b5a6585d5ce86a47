"""Everything that uses matplotlib. Nothing outside this package imports it."""

from functools import partial

from nnrw.base.lazy import submodule

__getattr__ = partial(submodule, __name__)
