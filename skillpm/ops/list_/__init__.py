"""`list`: every skill and plugin that each agent sees, managed or not.

Start at `listing.py`, which gathers the copies. `rows.py` and `plugins.py` make the rows, and `locks.py` is `--lock`.
`usage.py` adds how often each was used.
"""
