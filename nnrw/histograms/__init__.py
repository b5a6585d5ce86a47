"""Histograms as sums over events: from a job's YODA file to one tally for a whole run."""
