"""`install`: adds entries to the manifest, and installs them.

Start at `add.py`, which makes the request for any kind of entry. `skills.py`, `plugins.py` and `sets.py` each find the
entries of one kind.
"""
