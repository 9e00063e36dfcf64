"""The files of skills and plugins: finding, hashing, patching and checking them, wherever they came from.

Start at `tree.py`, a source's listing, and `files.py`, a skill's files and their hash. `discover.py` finds the skills
in a tree, and `extract.py` takes one out. `plugin/` does the same for plugins, and `lint/` has the checks.
"""
