"""A toy final-state shower with on-the-fly coupling weights.

`nnrw_toy.generate` runs it. Only that module and `nnrw_toy.veto` import numba.
"""
