"""The files that nnrw reads and writes."""
