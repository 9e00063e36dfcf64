"""Turns results into text for a terminal, a pull request or code scanning.

Start at `text.py`, which prints and makes untrusted text safe. `terminal.py` shows progress and asks questions. Each of
the other modules lays out one kind of result.
"""
