"""Everything that uses matplotlib. Nothing outside this package imports it."""
