"""Named parameters, and the inputs that turn a point into numbers for the networks."""
