"""Everything that uses torch. Nothing outside this package imports it."""
