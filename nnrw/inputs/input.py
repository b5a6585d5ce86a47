"""What every kind of input can do.

An input's values are positive ratios to the nominal, so all are 1 there. The networks see the
values of all inputs side by side.
"""

from typing import NamedTuple, Protocol

from nnrw.base.arrays import Array
from nnrw.inputs.parameters import Interval, Parameter, Points


class Query(NamedTuple):
    """A point or a flat batch of them, with each value checked and by its parameter's own name."""

    point: Points
    q_acc: Array | None = None
    """A coupling curve, in place of the parameters that would make one."""
    extrapolate: bool = False
    cutoff_variation: bool = False
    q_me: Array | None = None
    """With `q_acc`: the curve that matrix elements see, if that is another."""


class Features(NamedTuple):
    """The log-averages of an input's values, in which log <w> is close to linear."""

    averaging: Array
    """(values, features); each column sums to at most 1."""
    prior_width: Array
    """Of each feature's coefficient, for a response of unit amplitude."""
    metric: Array
    """The factors on the features that make the distance between two points."""


class Input(Protocol):
    """Turns some of a point's parameters into values for the networks."""

    parameters: dict[str, Parameter]
    training: Array
    """(variations, values)."""
    density: Array
    """Each value's rough share in the variance of a variation's weight."""

    @property
    def accepted(self) -> dict[str, Interval]:
        """The range of each parameter that is limited, unless a query may extrapolate."""

    def values(self, query: Query) -> Array:
        """Return (..., values), or refuse a query that training does not cover."""

    def derivatives(self, query: Query) -> Array:
        """Return d values / d parameters, (..., values, parameters)."""

    def features(self) -> Features: ...
