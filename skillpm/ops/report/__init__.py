"""Describes a plan to the user.

Start at `summary.py`, which makes the `Report`. The other modules each add one kind of warning or hint to it.
"""
