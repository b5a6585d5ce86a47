"""The shower paper's study, with its recipe and with the default. See `__main__`."""
