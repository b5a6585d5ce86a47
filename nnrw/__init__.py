"""Parton-shower uncertainty bands for any strong coupling, from one generator run."""

__version__ = "0.1.0"
