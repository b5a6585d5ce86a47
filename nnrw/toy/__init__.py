"""The toy shower as a generator of runs."""
