"""A script that runs `rivet-merge` for each line of its input, and loads Rivet only once.

A line is the command as a JSON list, and is answered by the exit status. Each command has a process
of its own, because an analysis may crash or keep state.
"""

import json
import os
import runpy
import sys


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Rivet prints its progress
    import rivet

    rivet.analysisNames()  # loads the plugins, which takes seconds
    for line in sys.stdin:
        if not (child := os.fork()):
            try:
                sys.argv = json.loads(line)
                runpy.run_path(sys.argv[0], run_name="__main__")
                os._exit(0)
            finally:
                os._exit(1)
        print(os.waitpid(child, 0)[1], file=answers)


if __name__ == "__main__":
    main()
