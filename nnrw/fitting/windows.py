"""Moving averages over bins, in windows of equal effective sample size."""

import numpy as np

from nnrw.base.arrays import Array

WINDOW_EVENTS = 2000
"""Fewer let a few large weights steer an average, and more blur what the bins resolve."""
MIN_WINDOWS = 4
"""Per histogram, however few its events, or nothing of its shape would be left."""


class Windows:
    """One for each bin. A bin with enough events is its own window."""

    def __init__(self, events: Array, model_share: Array) -> None:
        """Take each bin's events, and the share of its variance that is the model's.

        The smaller that share, the less the model's noise can do, and the narrower the window.
        """
        self.events = events
        widths = events / np.maximum(model_share, 1e-6) + 1e-3
        edges = np.concatenate([[0], np.cumsum(widths)])
        reach = min(WINDOW_EVENTS, edges[-1] / MIN_WINDOWS) / 2
        ends = edges[:-1] + widths / 2 + np.array([[-reach], [reach]])
        position = np.interp(ends, edges, np.arange(len(edges)))
        self._bins = np.minimum(position.astype(int), len(events) - 1)
        self._fractions = position - self._bins

    def ratio(self, top: Array, bottom: Array) -> Array:
        """Return the ratio of two averages, each (bins, ...), and 0 where that has no meaning."""
        top, bottom = np.broadcast_arrays(self._sums(top), self._sums(bottom))
        return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)

    def _sums(self, values: Array) -> Array:
        weighted = values.T * self.events
        below = np.cumsum(weighted, axis=-1) - weighted
        ends = below[..., self._bins] + weighted[..., self._bins] * self._fractions
        return (ends[..., 1, :] - ends[..., 0, :]).T
