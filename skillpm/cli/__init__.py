"""The command line: it parses flags, calls `ops/`, and prints the result.

Start at `main.py`, which has the table of commands and the one error boundary. Each command has a module, whose
docstrings are its --help. `options.py` has the shared flags, and `present.py` starts a run and prints its outcome.
"""
