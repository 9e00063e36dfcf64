"""Serves installed skills to an agent on demand, for `skillpm mcp` and the Python API.

Start at `server.py`, which has the tools. `answers.py` words their replies, `served.py` decides which skills may be
served, and `library.py` finds one among them.
"""
