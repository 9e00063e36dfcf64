"""Describes a plan to the user. Start at `summary.py`."""
