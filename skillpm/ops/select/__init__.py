"""Turns the words of a command line into the packages that they mean.

Start at `arguments.py`, which parses and opens a typed source. `skills.py` and `plugins.py` choose from it, `lookup.py`
and `marketplaces.py` find the source of a bare name, and `installed.py` matches what the scope already has.
"""
