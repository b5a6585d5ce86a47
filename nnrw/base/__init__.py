"""What every other folder stands on: errors, array types, and reading and writing files."""
