"""The error sources of a prediction, as files, messages and the code name them."""

NNRW = "nnrw"
"""The replicas' spread: the error of the ratio to the nominal."""
STATS = "stats"
"""The nominal's Monte Carlo error. It is Rivet's name for that of any run."""
