"""`python -m nnrw`."""

import sys

from nnrw.cli import main

if __name__ == "__main__":
    sys.exit(main())
