"""Closure, pulls and speed of the fit."""
