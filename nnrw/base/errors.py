"""The one exception that nnrw raises for wrong input."""


class NnrwError(Exception):
    """A problem that the user can fix. The message names the file and the cause."""
