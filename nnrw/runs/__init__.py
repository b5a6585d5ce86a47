"""Runs: jobs that are checked against each other and added up."""
