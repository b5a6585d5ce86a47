"""Everything that uses YODA. Nothing outside this package imports it."""
